package openstackapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/ingot/ingot/agent/internal/process"
	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

const subscriptionSeconds = 10000

// arrivalDelays follow a notification, which Zaqar sends before it stores the message.
var arrivalDelays = []time.Duration{100 * time.Millisecond, time.Second, 5 * time.Second}

// Subscription is a queue reached over Zaqar's websocket. It stays connected
// between calls, so that it hears of a new message at once.
type Subscription struct {
	Queue
	// Arrived is called, from another goroutine, a few times after a message is posted.
	Arrived func()

	endpoint string
	socket   *websocket.Conn
	replies  chan socketReply
	renewAt  time.Time
}

type socketRequest struct {
	Action  string            `json:"action"`
	Headers map[string]string `json:"headers"`
	Body    socketArguments   `json:"body,omitzero"`
}

type socketArguments struct {
	Queue     string `json:"queue_name"`
	MessageID string `json:"message_id,omitempty"`
	TTL       int    `json:"ttl,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	Echo      bool   `json:"echo,omitempty"`
}

// socketReply is the answer to a request or, without a status, a notification.
type socketReply struct {
	Headers struct {
		Status int `json:"status"`
	} `json:"headers"`
	Body pyjson.Value `json:"body"`
}

// List is Queue.List.
func (s *Subscription) List(ctx context.Context) ([]Message, error) {
	body, err := s.call(ctx, "message_list", socketArguments{Queue: s.Name, Limit: pageSize, Echo: true})
	if err != nil {
		return nil, err
	}
	var page messagePage
	err = body.Decode(&page)
	return page.Messages, err
}

// Delete is Queue.Delete.
func (s *Subscription) Delete(ctx context.Context, id string) error {
	_, err := s.call(ctx, "message_delete", socketArguments{Queue: s.Name, MessageID: id})
	return err
}

func (s *Subscription) call(ctx context.Context, action string, arguments socketArguments) (body pyjson.Value, err error) {
	request := socketRequest{action, s.headers(), arguments}
	if s.socket != nil && time.Now().Before(s.renewAt) {
		// Failure here is usually a connection that closed while it was idle.
		if body, err = s.exchange(ctx, request); err == nil {
			return body, nil
		}
	}
	err = s.Session.use(ctx, "messaging-websocket", func(endpoint string) error {
		if err = s.connect(ctx, endpoint); err == nil {
			body, err = s.exchange(ctx, request)
		}
		if err != nil {
			s.disconnect()
		}
		return err
	})
	return body, err
}

func (s *Subscription) connect(ctx context.Context, endpoint string) error {
	s.disconnect()
	socket, _, err := websocket.Dial(ctx, endpoint, &websocket.DialOptions{HTTPClient: s.Client}) //nolint:bodyclose // Dial owns it
	if err != nil {
		return webclient.Describe(http.MethodGet, endpoint, err)
	}
	socket.SetReadLimit(webclient.MaxReply)
	s.endpoint, s.socket, s.replies = endpoint, socket, make(chan socketReply, 1)
	s.renewAt = time.Now().Add(subscriptionSeconds / 2 * time.Second)
	go receive(socket, s.replies, s.Arrived)

	login := s.headers()
	login["X-Auth-Token"] = s.Session.Token.ID
	for _, request := range []socketRequest{
		{Action: "authenticate", Headers: login},
		{"queue_create", s.headers(), socketArguments{Queue: s.Name}},
		{"subscription_create", s.headers(), socketArguments{Queue: s.Name, TTL: subscriptionSeconds}},
	} {
		if _, err := s.exchange(ctx, request); err != nil {
			return err
		}
	}
	return nil
}

func (s *Subscription) disconnect() {
	if s.socket != nil {
		_ = s.socket.CloseNow()
		s.socket = nil
	}
}

func receive(socket *websocket.Conn, replies chan<- socketReply, arrived func()) {
	defer close(replies)
	for {
		var reply socketReply
		if wsjson.Read(context.Background(), socket, &reply) != nil {
			return
		}
		if reply.Headers.Status == 0 {
			for _, delay := range arrivalDelays {
				time.AfterFunc(delay, arrived)
			}
			continue
		}
		select {
		case replies <- reply:
		default: // Nobody asked for it.
		}
	}
}

func (s *Subscription) exchange(ctx context.Context, request socketRequest) (pyjson.Value, error) {
	ctx, cancel := process.WithLimit(ctx, webclient.Timeout(s.Client))
	defer cancel()
	err := wsjson.Write(ctx, s.socket, request)
	if err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case reply, open := <-s.replies:
			if reply.Headers.Status/100 == 2 {
				return reply.Body, nil
			}
			if open {
				return reply.Body, &webclient.StatusError{Method: request.Action, URL: s.endpoint, Status: reply.Headers.Status}
			}
			err = errors.New("the server closed the connection")
		}
	}
	return pyjson.Value{}, fmt.Errorf("%s %s: %w", request.Action, s.endpoint, err)
}
