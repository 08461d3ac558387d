//go:build !amd64

package rdb

func sumByFolding(sum uint64, b []byte) (_ uint64, rest []byte) { return sum, b }
