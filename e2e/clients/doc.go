// Package clients tests what clients do to each other: transactions, blocking commands, pub/sub,
// tracking and CLIENT.
//
// Most of it is *plays*, in testdata. Each is run on Redglass and on Redis 7.4, so what it expects
// is known to be what Redis does. A line names a client and says what it does:
//
//	a: BLPOP list 0 ...          sends this, and is blocked
//	b: RPUSH list x -> :1        sends this, and gets that
//	a: -> *["list" "x"]          gets that
//	a: hangs up
//	b: is closed
//
// Semicolons make a pipeline, and @a stands for a client's id. A line that starts with # starts a
// scene, which has new clients and no data.
package clients
