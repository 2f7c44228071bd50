package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
)

const (
	forgeToken = "token-5d1e"
	// forgeBot owns the token.
	forgeBot, forgeBotID = "github-actions[bot]", 41
)

// forge has the comments of pull request 7, behind GitHub's API and GitLab's.
// As with a maintainer's token, any of them can be edited.
type forge struct {
	url string

	mu       sync.Mutex
	comments []forgeComment
}

type forgeComment struct {
	isBots bool
	body   string
}

func startForge(t *testing.T, comments ...forgeComment) *forge {
	f := &forge{comments: comments}
	const github, gitlab = "/repos/team/deploy/issues/", "/projects/3/merge_requests/7/notes"
	mux := http.NewServeMux()
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"id": %d}`, forgeBotID) })
	for _, list := range []string{github + "7/comments", gitlab} {
		mux.HandleFunc("GET "+list, f.list)
		mux.HandleFunc("POST "+list, f.write)
	}
	mux.HandleFunc("PATCH "+github+"comments/{id}", f.write)
	mux.HandleFunc("PUT "+gitlab+"/{id}", f.write)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+forgeToken && r.Header.Get("Private-Token") != forgeToken {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// GitHub's IDs are past 32 bits.
const firstCommentID = 5_000_000_000

func (f *forge) list(w http.ResponseWriter, r *http.Request) {
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	listed := []map[string]any{}
	for i := (page - 1) * size; i < min(page*size, len(f.comments)); i++ {
		user := map[string]any{"login": "someone", "id": 1}
		if f.comments[i].isBots {
			user = map[string]any{"login": forgeBot, "id": forgeBotID}
		}
		listed = append(listed, map[string]any{"id": firstCommentID + i, "body": f.comments[i].body, "user": user, "author": user})
	}
	_ = json.NewEncoder(w).Encode(listed)
}

func (f *forge) write(w http.ResponseWriter, r *http.Request) {
	var sent struct{ Body string }
	if json.NewDecoder(r.Body).Decode(&sent) != nil || r.Header.Get("Content-Type") != "application/json" {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		f.comments[id-firstCommentID].body = sent.Body
	} else {
		f.comments = append(f.comments, forgeComment{true, sent.Body})
	}
	fmt.Fprint(w, "{}")
}

func (f *forge) all() []forgeComment {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append([]forgeComment{}, f.comments...)
}
