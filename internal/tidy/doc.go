// Package tidy is the house rules, as tests. It has no other code.
//
// # Imports
//
// The tables of packages in docs/architecture.md are the rule, so the map that
// readers are given cannot go stale. A package of the server imports only those
// below it in its table. Only two packages import unsafe.
//
// # Docs
//
// What a page points to must exist:
//
//	[text](../dict/dict.go), [text](limits.md#data)    the file, and the heading
//	`dict/`, `main.go`                                 the path
//	[`Dict.Add`](../dict/dict.go)                      the declaration, in that file
//	`Dict.Add` in [dict.go](../dict/dict.go)           the same
//	go test ./dict -run Example_rehash                 the test
//
// The list of commands is made from the server's table. To rewrite it:
//
//	go test ./internal/tidy -update
package tidy
