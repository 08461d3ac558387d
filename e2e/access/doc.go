// Package access tests who may do what, and the settings that change while the server runs: ACL
// users, TLS, CONFIG SET and CONFIG REWRITE. Where Redis 7.4 should behave the same, the tests run
// on it too.
package access
