// Package linearizable tests that concurrent clients see one order of events, across kill -9 too.
//
// An *operation* is what must happen at one instant: a command, a transaction, a script or a
// blocking pop. A *history* is the operations of a few clients, each with its reply and the times at
// which it was sent and answered. It is *linearizable* if each can be given an instant between
// those times, such that a *model* which runs them in that order gives the same replies. Porcupine
// searches for the order.
//
// Three rules go beyond the textbook's:
//
//   - A client's operations keep their order, though in a pipeline their times overlap.
//   - A pop that times out takes its instant after the timeout, so a missed wake-up is refused.
//   - An operation whose reply was *lost* in a kill may take any later instant, with any reply.
//
// A history covers one *round*, which ends with an *audit* that reads every key, from the restarted
// server if there was a kill. A lost operation that is placed after the audit has not happened. The
// next round starts from what the audit saw.
//
// The search is exponential in the operations that are open at once. So a round is short, only a
// *team* of four clients shares a database, and a team has at most eight operations open. That lets the
// search run to its end, with no time limit. For more rounds:
//
//	go test ./e2e/linearizable -v -timeout 0 -rounds 3000
package linearizable
