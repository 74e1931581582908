package bus

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/inquest-hpc/inquest/schemas"
)

// Ping fails unless a broker answers and takes the login.
func (b *Bus) Ping(ctx context.Context) error {
	_, err := b.client.ApiVersions(ctx, &kafka.ApiVersionsRequest{})
	if err != nil {
		return b.explain(ctx, err)
	}
	return nil
}

// Partitions counts those of a kind's topic. It is 0 for a topic that is missing, or hidden from this user.
func (b *Bus) Partitions(ctx context.Context, kind schemas.Kind) (int, error) {
	ids, err := b.partitions(ctx, []schemas.Kind{kind})
	return len(ids[Topic(kind)]), err
}

// MayWrite fails if this user may not write to a kind's topic. It writes nothing: it offers no
// records, and a broker checks the right to write before it looks at them.
func (b *Bus) MayWrite(ctx context.Context, kind schemas.Kind) error {
	response, err := b.client.RawProduce(ctx, &kafka.RawProduceRequest{
		Topic: Topic(kind), RequiredAcks: kafka.RequireAll, RawRecords: protocol.RawRecordSet{Reader: bytes.NewReader(make([]byte, 4))},
	})
	if err == nil && errors.Is(response.Error, kafka.TopicAuthorizationFailed) {
		err = response.Error
	}
	if err != nil {
		return b.failed("writing to "+Topic(kind)+" on", err)
	}
	return nil
}

// MayRead fails if this user may not read a kind's topic.
func (b *Bus) MayRead(ctx context.Context, kind schemas.Kind) error {
	response, err := b.client.Fetch(ctx, &kafka.FetchRequest{Topic: Topic(kind), Offset: kafka.LastOffset, MaxBytes: 1, MaxWait: 100 * time.Millisecond})
	if err == nil {
		err = response.Error
	}
	if err != nil {
		return b.failed("reading "+Topic(kind)+" on", err)
	}
	return nil
}
