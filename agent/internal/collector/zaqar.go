package collector

import (
	"context"
	"fmt"
	"time"

	"github.com/ingot/ingot/agent/internal/openstackapi"
	"github.com/ingot/ingot/agent/internal/webclient"
	"github.com/ingot/ingot/internal/template/pyjson"
)

// Zaqar reads a queue to which Heat posts the whole metadata on each change.
// Messages stay in the queue until Acknowledge, so a crash loses none.
type Zaqar struct {
	Credentials   openstackapi.Credentials
	Queue         string
	UseWebsockets bool
	Verify        bool
	CAFile        string
	Timeout       time.Duration
	// Arrived is called when a websocket tells of a new message.
	Arrived func()

	session *openstackapi.Session
	reader  queueReader
	fetched []openstackapi.Message
}

type queueReader interface {
	List(ctx context.Context) ([]openstackapi.Message, error)
	Delete(ctx context.Context, id string) error
}

// Fetch returns the newest of the waiting messages.
func (z *Zaqar) Fetch(ctx context.Context, _ []Entry, memory *Memory) (entries []Entry, err error) {
	if err := requiredLogin(z.Credentials, "queue_id", z.Queue); err != nil {
		return nil, err
	}
	if z.reader == nil {
		if err := z.open(memory); err != nil {
			return nil, err
		}
	}
	z.fetched, err = z.reader.List(ctx)
	memory.Token = z.session.Token
	if err != nil {
		return nil, err
	}
	err = ErrNothingNew
	for _, message := range z.fetched {
		if message.Body.Kind() == pyjson.Object || entries == nil {
			entries, err = whole("zaqar", message.Body, nil)
		}
	}
	return entries, err
}

func (z *Zaqar) open(memory *Memory) (err error) {
	if z.session, err = resumeSession(z.Credentials, z.Timeout, memory); err != nil {
		return err
	}
	client, err := webclient.New(webclient.Options{Timeout: z.Timeout, CAFile: z.CAFile, Insecure: !z.Verify})
	if err != nil {
		return err
	}
	queue := openstackapi.Queue{Session: z.session, Client: client, Name: z.Queue}
	if z.reader = &queue; z.UseWebsockets {
		z.reader = &openstackapi.Subscription{Queue: queue, Arrived: z.Arrived}
	}
	return nil
}

// Acknowledge deletes the messages of the last Fetch, once they are stored.
func (z *Zaqar) Acknowledge(ctx context.Context) error {
	// The oldest go first, so that what is left is never older than what is stored.
	for ; len(z.fetched) > 0; z.fetched = z.fetched[1:] {
		if err := z.reader.Delete(ctx, z.fetched[0].ID); err != nil {
			return fmt.Errorf("delete a Zaqar message that has been stored: %w", err)
		}
	}
	return nil
}
