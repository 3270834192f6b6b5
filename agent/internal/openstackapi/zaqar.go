package openstackapi

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// pageSize is within Zaqar's default max_messages_per_page.
const pageSize = 10

// Message is a message in a Zaqar queue.
type Message struct {
	ID   string       `json:"id"`
	Body pyjson.Value `json:"body"`
}

type messagePage struct {
	Messages []Message `json:"messages"`
}

// Queue is a Zaqar queue, reached over HTTP.
type Queue struct {
	Session *Session
	// Client reaches Zaqar, which may have other certificates than Keystone.
	Client *http.Client
	Name   string
}

// List returns the oldest messages, oldest first, and leaves them in the queue.
func (q *Queue) List(ctx context.Context) ([]Message, error) {
	reply, err := q.call(ctx, "?echo=true&limit="+strconv.Itoa(pageSize), call{method: http.MethodGet})
	if err != nil || len(reply.Body) == 0 {
		return nil, err
	}
	document, err := pyjson.Parse(reply.Body)
	if err != nil {
		return nil, err
	}
	var page messagePage
	err = document.Decode(&page)
	return page.Messages, err
}

// Delete removes a message.
func (q *Queue) Delete(ctx context.Context, id string) error {
	_, err := q.call(ctx, "/"+url.PathEscape(id), call{method: http.MethodDelete})
	return err
}

// Post adds a message.
func (q *Queue) Post(ctx context.Context, body pyjson.Value) error {
	const secondsToLive = 600
	message := pyjson.NewObject().With("body", body).With("ttl", pyjson.NewInt(secondsToLive))
	_, err := q.call(ctx, "", call{method: http.MethodPost, body: pyjson.NewObject().With("messages", pyjson.NewList(message))})
	return err
}

func (q *Queue) call(ctx context.Context, suffix string, c call) (reply webclient.Reply, err error) {
	c.header = q.headers()
	err = q.Session.use(ctx, "messaging", func(endpoint string) error {
		c.url = strings.TrimSuffix(endpoint, "/v2") + "/v2/queues/" + url.PathEscape(q.Name) + "/messages" + suffix
		reply, err = q.Session.send(ctx, q.Client, c)
		return err
	})
	return reply, err
}

func (q *Queue) headers() map[string]string {
	return map[string]string{"Client-ID": uuid.NewString(), "X-Project-ID": q.Session.Credentials.ProjectID}
}
