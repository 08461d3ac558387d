// Package tidy is the house rules, as tests. It has no other code.
//
// # Imports
//
// The tables of packages in docs/architecture.md are the rule, so the map that
// readers are given cannot go stale. A package of the server imports only those
// below it in its table. Only three packages import unsafe.
//
// # Docs
//
// What a page names must exist:
//
//	[text](../dict/dict.go), [text](limits.md#data)    the file, and the heading
//	`dict/`, `main.go`                                 the path
//	[`Dict.Add`](../dict/dict.go)                      the declaration, in that file
//	`Dict.Add` in [dict.go](../dict/dict.go)           the same
//	`zslInsert` in `t_zset.c`                          the function, in that file of Redis 6.2 or 7.4
//	`CLIENT LIST`, `appendfsync always`                the command; the setting, and its value
//	`go test ./dict -run Example_rehash`               the package, the test and each flag
//	http://localhost:8080/#dict                        the view of the inspector's page
//	any other name in backticks                        a declaration, or a word that the code prints or reads
//
// The words after a block's opening fence say how it is checked:
//
//	redis-cli              package e2e replays it; see package transcript
//	sh                     each command, as if it were in backticks
//	go                     each paragraph is in a Go file, where ... stands for any text
//	conf, conf sentinel    it loads as settings
//	text                   a drawing: it is no transcript, and each Type.name is declared
//	text printed-by DIR…   output that varies: each word is in a string in those folders
//	text TestName          that test prints just this; see docpage.CheckAnswer
//
// Each chapter of the guide ends with exercises, whose answers are blocks of the
// first kind or the last, and then with a link to the next chapter. It links to
// each view that names it as its chapter.
//
// Each row of docs/limits.md, and of the tables that it links to, is named in the comment of
// a test on each side of it: "Within the limit: Databases", "Past the limit: Databases", or
// "Within and past the limit: Databases".
//
// The list of commands is made from the server's table. To rewrite it:
//
//	go test ./internal/tidy -update
package tidy
