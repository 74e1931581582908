package query

import (
	"net/http"
	"strings"
	"testing"

	"github.com/inquest-hpc/inquest/internal/api"
)

func TestWhoIsLetIn(t *testing.T) {
	if _, err := Listen("0.0.0.0:0", ""); err == nil || !strings.Contains(err.Error(), "--token-file") {
		t.Errorf("listening beyond loopback with no token: %v", err)
	}
	for _, c := range []struct {
		token, sent, host string
		want              int
	}{
		{"", "", "localhost:1", http.StatusOK},
		{"", "", "rebound.example:1", http.StatusForbidden},
		{"secret", "", "localhost", http.StatusUnauthorized},
		{"secret", "wrong", "localhost", http.StatusUnauthorized},
		{"secret", "secret", "inquest.example", http.StatusOK},
	} {
		listener, err := Listen("127.0.0.1:0", c.token)
		if err != nil {
			t.Fatal(err)
		}
		go func() { _ = Serve(t.Context(), listener, &Env{}, c.token) }()
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String()+api.Prefix+"/openapi.json", nil)
		request.Host = c.host
		request.Header.Set("Authorization", "Bearer "+c.sent)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%+v: got %s", c, response.Status)
		}
	}
}
