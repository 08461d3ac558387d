package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// A Draft is a file that is to take another's place once it is whole.
type Draft struct {
	File
	dir          Dir
	name, target string
}

// A draft is named as its target is, with this and some random letters after it.
const (
	draftInfix   = ".tmp-"
	draftLetters = 8
)

// NewDraft creates an empty draft of target, with target's permissions if it exists.
func NewDraft(dir Dir, target string) (*Draft, error) {
	perm := Private
	if info, err := dir.Stat(target); err == nil {
		perm = info.Mode().Perm() | Private
	}
	name := target + draftInfix + rand.Text()[:draftLetters]
	file, err := dir.Open(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	_ = file.Lock() // for RemoveDrafts and IsLocked to see; where it fails, so does theirs
	return &Draft{file, dir, name, target}, nil
}

// Replace syncs the draft and gives it the target's name. It stays open, and the
// caller has still to sync the directory. After an error the target is as it was.
func (d *Draft) Replace() error {
	if err := d.Sync(); err != nil {
		return err
	}
	return d.dir.Rename(d.name, d.target)
}

// Unlink takes the draft's name away, unless it has replaced its target. It stays open.
func (d *Draft) Unlink() {
	_ = d.dir.Remove(d.name) // or else RemoveDrafts will
}

// Discard unlinks the draft and closes it.
func (d *Draft) Discard() {
	d.Unlink()
	d.Close()
}

// RemoveDrafts removes the drafts that a killed process has left, of target or of its tail.
func RemoveDrafts(dir Dir, target string) {
	isDraft := regexp.MustCompile(fmt.Sprintf(`^%s(\.tail-\d+)?%s[A-Z2-7]{%d}$`,
		regexp.QuoteMeta(strings.ToValidUTF8(target, "")), regexp.QuoteMeta(draftInfix), draftLetters))
	names, _ := dir.List() // they do no harm but to take up room
	for _, name := range names {
		if !isDraft.MatchString(name) {
			continue
		}
		if file, err := dir.Open(name, os.O_RDWR, 0); err == nil {
			if file.Lock() == nil {
				_ = dir.Remove(name)
			}
			file.Close()
		}
	}
}

// SetAside renames a file or a directory so that it is neither loaded nor
// overwritten, and returns its new name, such as "dump.rdb.unused-1". It does not
// sync the directory.
func SetAside(dir Dir, name, why string) (aside string, err error) {
	if aside, err = freeName(dir, name, why); err != nil {
		return "", err
	}
	return aside, dir.Rename(name, aside)
}

// CutOff shortens a file to size bytes. First it saves the rest in another file,
// whose name it returns.
func CutOff(dir Dir, name string, size int64) (aside string, err error) {
	file, err := dir.Open(name, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if aside, err = freeName(dir, name, "tail"); err != nil {
		return "", err
	}
	tail, err := NewDraft(dir, aside)
	if err != nil {
		return "", err
	}
	defer tail.Discard()
	if _, err := io.Copy(io.NewOffsetWriter(tail, 0), io.NewSectionReader(file, size, 1<<62)); err != nil {
		return "", err
	}
	for _, step := range []func() error{tail.Replace, dir.Sync, func() error { return file.Truncate(size) }, file.Sync} {
		if err := step(); err != nil {
			return "", err
		}
	}
	return aside, nil
}

func freeName(dir Dir, name, why string) (string, error) {
	for n := 1; ; n++ {
		free := name + "." + why + "-" + strconv.Itoa(n)
		if _, err := dir.Stat(free); errors.Is(err, fs.ErrNotExist) {
			return free, nil
		} else if err != nil {
			return "", err
		}
	}
}

// ClaimSuffix ends the name of the file that Claim locks.
const ClaimSuffix = ".lock"

// Claim locks a name, until the File that it returns is closed. The lock is on a
// file beside it, since the file of that name comes and goes.
func Claim(dir Dir, name string) (File, error) {
	lock, err := dir.Open(name+ClaimSuffix, os.O_RDWR|os.O_CREATE, Private)
	if err != nil {
		return nil, err
	}
	if err := lock.Lock(); err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// IsLocked reports whether some open File has locked a file.
func IsLocked(dir Dir, name string) bool {
	file, err := dir.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(file.Lock(), ErrLocked)
}
