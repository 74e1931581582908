package server

import (
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/url"

	"github.com/inquest-hpc/inquest/internal/api"
)

// Guard lets through requests that carry the token. With no token it lets through those addressed
// to loopback, which stops a web page from reaching the server through a name of its own.
func Guard(token string, next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		switch {
		case token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			refuse(w, http.StatusUnauthorized, "this server wants a token: give the file that holds it with --token-file")
		case token == "" && host != "localhost" && !net.ParseIP(host).IsLoopback():
			refuse(w, http.StatusForbidden, "a server with no token answers only to localhost")
		default:
			next.ServeHTTP(w, r.WithContext(api.WithCaller(r.Context(), api.Caller{Name: "owner", Role: api.Admin})))
		}
	})
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(api.Error{Status: status, Detail: detail})
}
