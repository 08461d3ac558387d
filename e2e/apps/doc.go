// Package apps has client libraries and job queues do real work on Redglass, unchanged: go-redis,
// rueidis and asynq.
//
// Two more need other languages, so they are run by hand, against an empty server on some port.
// Each ends with "ok", on real Redis too.
//
//	npm install bullmq && node testdata/bullmq.mjs PORT
//	pip install redis && python testdata/redis_py.py PORT
package apps
