package inspect

import "fmt"

// An Arena is the view of the memory that data lives in. Each of its sizes takes in the one before.
type Arena struct {
	Used     int     `json:"used"`
	Paged    int     `json:"paged"`
	Resident int     `json:"resident"`
	Classes  []Class `json:"classes"`
}

// A Class is all the pages with slots of one size.
type Class struct {
	SlotSize int `json:"slotSize"`
	Pages    int `json:"pages"`
	Slots    int `json:"slots"`
	Live     int `json:"live"`
}

func showArena(r *request) (view, error) {
	mem := r.Values.Mem
	v := &Arena{Used: mem.Used(), Paged: mem.Paged(), Resident: mem.Resident()}
	for _, c := range mem.Shape() {
		v.Classes = append(v.Classes, Class{c.SlotSize, c.Pages, c.Slots, c.Live})
	}
	return v, nil
}

func (a *Arena) draw(d *drawing) {
	d.line("bytes: %d used, %d in pages, %d resident", a.Used, a.Paged, a.Resident)
	t := table{{">slot size", ">pages", ">slots", ">live", "full", ">"}}
	for _, c := range a.Classes {
		t.row(c.SlotSize, c.Pages, c.Slots, c.Live, bar(c.Live, c.Slots), fmt.Sprintf("%d%%", 100*c.Live/c.Slots))
	}
	d.table(t)
}
