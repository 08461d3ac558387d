package web

import (
	"bufio"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What the page does is tested in e2e/inspect.

// FuzzRequest lets through only what names this machine and comes from no other site, and gives only the page's files.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		"GET / HTTP/1.1\r\nHost: LocalHost:1", "GET /views/../app.js HTTP/1.1\r\nHost: [::1]\r\nOrigin: http://[::1]\r\nRange: bytes=1-2",
		"GET /connect HTTP/1.1\r\nHost: 127.0.0.1:1", "GET /page.css HTTP/1.1\r\nHost: 127.0.0.1\r\nOrigin: null",
		"GET http://localhost.example/%2e%2e/web.go HTTP/1.1\r\nHost: localhost",
	} {
		f.Add(seed)
	}
	handler, ours := guard(http.HandlerFunc(serveFile)), regexp.MustCompile(`(?is)^(::1|\[?(localhost|127\.0\.0\.1|::1)\]?(:[^:]*)?)$`)
	f.Fuzz(func(t *testing.T, head string) {
		r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(head + "\r\n\r\n")))
		if err != nil || r.Method != http.MethodGet {
			return
		}
		w, origin, name := httptest.NewRecorder(), r.Header.Get("Origin"), r.URL.Path
		handler.ServeHTTP(w, r)
		require.Equal(t, policy, w.Header().Get("Content-Security-Policy"))
		if w.Code != http.StatusForbidden {
			require.Regexp(t, ours, r.Host)
			require.True(t, origin == "http://"+r.Host || origin == "" && name != "/connect", origin)
		}
		if name = path.Join("page", path.Clean("/"+name)); name == "page" {
			name = "page/index.html"
		}
		if info, err := fs.Stat(files, name); w.Code == http.StatusOK && (err != nil || !info.IsDir()) {
			want, err := files.ReadFile(name)
			require.NoError(t, err)
			require.Equal(t, want, w.Body.Bytes())
		}
	})
}
