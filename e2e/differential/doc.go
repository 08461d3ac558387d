// Package differential tests Redglass against Redis 7.4: both get the same
// random commands, and must give the same replies and end with the same data.
//
// A *generator* makes commands from a one-line template. Some commands then get
// a *slip*, such as a lost or garbled argument. A *hazard* is a command that is
// not sent, because real Redis would exhaust itself or promises no one answer.
// A *judge* compares the two replies, exactly unless the generator names another.
// A *duel* plays all this against one pair of servers, in *rounds*: each round
// starts from empty databases and a new *palette* of values, and ends by
// comparing the data.
//
// To cover a new command, add a line to generators_test.go, or to a *topic* that has duels of
// its own. To search for longer, or to replay a failure:
//
//	go test ./e2e/differential -seed 0 -commands 1000000
//	go test ./e2e/differential -seed 42 -run TestAgainstRedis/epoll/tight/RESP2
package differential
