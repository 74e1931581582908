package bus

import (
	"context"

	"github.com/segmentio/kafka-go"

	"github.com/inquest-hpc/inquest/schemas"
)

// Partition is one partition of a topic.
type Partition struct {
	Topic string
	ID    int
}

// Offsets holds, for each partition, the offset of the next message.
type Offsets map[Partition]int64

// Ends returns where the next message of these kinds will be written.
func (b *Bus) Ends(ctx context.Context, kinds []schemas.Kind) (Offsets, error) {
	return b.edges(ctx, kinds, kafka.LastOffsetOf)
}

func (b *Bus) edges(ctx context.Context, kinds []schemas.Kind, edge func(int) kafka.OffsetRequest) (Offsets, error) {
	partitions, err := b.partitions(ctx, kinds)
	if err != nil {
		return nil, b.failed("reaching", err)
	}
	request := &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{}}
	for topic, ids := range partitions {
		for _, id := range ids {
			request.Topics[topic] = append(request.Topics[topic], edge(id))
		}
	}
	offsets := Offsets{}
	if len(request.Topics) == 0 {
		return offsets, nil
	}
	response, err := b.client.ListOffsets(ctx, request)
	if err != nil {
		return nil, b.failed("listing offsets on", err)
	}
	for topic, answers := range response.Topics {
		for _, answer := range answers {
			if answer.Error != nil {
				return nil, b.failed("listing offsets on", answer.Error)
			}
			// The edge that was not asked for is negative.
			offsets[Partition{topic, answer.Partition}] = max(answer.FirstOffset, answer.LastOffset)
		}
	}
	return offsets, nil
}

// Behind counts the messages before ends that a group has not committed.
func (b *Bus) Behind(ctx context.Context, group string, ends Offsets) (int64, error) {
	request := &kafka.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{}}
	for p := range ends {
		request.Topics[p.Topic] = append(request.Topics[p.Topic], p.ID)
	}
	response, err := b.client.OffsetFetch(ctx, request)
	if err != nil {
		return 0, b.failed("reading the progress of "+group+" on", err)
	}
	// A group that never committed is at the start, and some brokers call it unknown.
	committed := Offsets{}
	for topic, answers := range response.Topics {
		for _, answer := range answers {
			committed[Partition{topic, answer.Partition}] = max(0, answer.CommittedOffset)
		}
	}
	var behind int64
	for p, end := range ends {
		behind += max(0, end-committed[p])
	}
	return behind, nil
}

// Lag counts the messages of these kinds that a group has not committed.
func (b *Bus) Lag(ctx context.Context, group string, kinds []schemas.Kind) (int64, error) {
	ends, err := b.Ends(ctx, kinds)
	if err != nil {
		return 0, err
	}
	return b.Behind(ctx, group, ends)
}
