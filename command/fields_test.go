package command

func fieldEvents() eventSuite {
	keys := []string{"set s 1", "hset h a 1 b 2", "hsetex t ex 100 fields 2 a 1 b 2"}
	return eventSuite{keys, `
hexpire h 5 fields 1 a; hpexpire h 5 nx fields 2 a no; hexpireat t 5000 gt fields 1 a; hpexpireat t 5000000 fields 1 a -> hexpire KEY
hgetex h ex 5 fields 1 a -> hexpire h
hpersist t fields 2 a b; hgetex t persist fields 1 a -> hpersist t
hexpire h 0 fields 1 a; hgetex t pxat 1 fields 1 a; hgetdel t fields 2 a no; hsetex h pxat 1 fields 1 a 1 -> hdel KEY
hexpire h 0 fields 2 a b; hgetex t px 0 fields 2 a b; hgetdel t fields 2 a b; hsetex no px 0 fields 1 a 1 -> hdel KEY, del KEY
hsetex h fields 1 a 1; hsetex no fnx ex 5 fields 1 a 1; hsetex t fxx keepttl fields 1 a 1 -> hset KEY
hexpire h 5 xx fields 1 a; hexpire t 5 gt fields 1 a; hexpire no 5 fields 1 a; hexpire h 5 fields 1 no; hexpire s 5 fields 1 a ->
hpersist h fields 1 a; hgetex t fields 1 a; hgetex h persist fields 1 a; hgetdel h fields 1 no ->
hsetex h fnx fields 2 c 1 a 1; hsetex h fxx fields 2 a 1 c 1; hsetex no fxx fields 1 a 1 ->
`}
}

func fieldSweepKeys() []string {
	return []string{
		"hsetex hash:timed ex 100000 fields 3 1 1 2 x a b",
		"hsetex hash:timed-table ex 100000 fields 40" + numbered("# #", 40),
	}
}
