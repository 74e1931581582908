package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/describegroups"

	"github.com/inquest-hpc/inquest/schemas"
)

const retryPause = 250 * time.Millisecond

// Group says how to consume.
type Group struct {
	Name  string
	Kinds []schemas.Kind
	// Sole says that no other member can be alive. Members left by a killed process are then
	// removed, where they would otherwise hold their partitions until they time out.
	Sole bool
	Log  *slog.Logger
}

// Session is one member's share of the partitions, until the group next rebalances.
type Session struct {
	// Records delivers each partition's records in order.
	Records    <-chan Record
	generation *kafka.Generation
}

// Commit records that everything before these offsets is stored. It fails once the session is
// over, and the records are then delivered again, to whichever member holds their partition.
func (s *Session) Commit(next Offsets) error {
	offsets := map[string]map[int]int64{}
	for p, offset := range next {
		if offsets[p.Topic] == nil {
			offsets[p.Topic] = map[int]int64{}
		}
		offsets[p.Topic][p.ID] = offset
	}
	return s.generation.CommitOffsets(offsets)
}

// Holds reports whether this member was given the partition. Exactly one member is.
func (s *Session) Holds(p Partition) bool {
	for _, assignment := range s.generation.Assignments[p.Topic] {
		if assignment.ID == p.ID {
			return true
		}
	}
	return false
}

// Consume is a member of the group until ctx ends, through rebalances and outages. It calls work
// for each session, with a context that ends when the session does. If work returns sooner, the
// member joins afresh and uncommitted records are delivered again.
func (b *Bus) Consume(ctx context.Context, group Group, work func(context.Context, *Session) error) error {
	return b.join(ctx, group, func(ctx context.Context, generation *kafka.Generation) error {
		records := make(chan Record, 8)
		for topic, assignments := range generation.Assignments {
			for _, assignment := range assignments {
				generation.Start(func(ctx context.Context) {
					b.fetch(ctx, Partition{topic, assignment.ID}, assignment.Offset, records, group.Log)
				})
			}
		}
		return work(ctx, &Session{Records: records, generation: generation})
	})
}

// Lead calls work whenever this process is the one elected among all that give the same name,
// with a context that ends when it no longer is.
func (b *Bus) Lead(ctx context.Context, name string, log *slog.Logger, work func(context.Context) error) error {
	group := Group{Name: name, Kinds: []schemas.Kind{schemas.KindJobs}, Log: log}
	return b.join(ctx, group, func(ctx context.Context, generation *kafka.Generation) error {
		if session := (Session{generation: generation}); session.Holds(Partition{Topic(schemas.KindJobs), 0}) {
			return work(ctx)
		}
		<-ctx.Done()
		return nil
	})
}

func (b *Bus) join(ctx context.Context, group Group, work func(context.Context, *kafka.Generation) error) error {
	var reported string
	for ctx.Err() == nil {
		err := b.member(ctx, group, work)
		if err != nil && ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			group.Log.Warn("joining the consumer group again", "group", group.Name, "error", err)
		}
		pause(ctx, retryPause)
	}
	return nil
}

// member stays in the group until something fails.
func (b *Bus) member(ctx context.Context, group Group, work func(context.Context, *kafka.Generation) error) error {
	if err := b.EnsureTopics(ctx); err != nil {
		return err
	}
	if group.Sole {
		if err := b.evictMembers(ctx, group.Name); err != nil {
			return err
		}
	}
	consumer, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: group.Name, Brokers: b.brokers, Dialer: b.dialer(), Topics: topics(group.Kinds),
		StartOffset: kafka.FirstOffset, WatchPartitionChanges: true,
		HeartbeatInterval: time.Second, SessionTimeout: 10 * time.Second, JoinGroupBackoff: retryPause,
		// A broker can hold a join for two rebalances, waiting for a dead member. A client that gave up
		// sooner would leave another such member behind, and the group might never settle.
		RebalanceTimeout: 10 * time.Second, Timeout: 15 * time.Second,
	})
	if err != nil {
		return err
	}
	defer consumer.Close()
	for {
		generation, err := consumer.Next(ctx)
		if errors.Is(err, kafka.RebalanceInProgress) {
			continue
		} else if err != nil {
			return b.failed("joining a group on", err)
		}
		finished := make(chan error, 1)
		generation.Start(func(generationCtx context.Context) {
			sessionCtx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(generationCtx, cancel)()
			if err := work(sessionCtx, generation); sessionCtx.Err() == nil {
				finished <- err
			}
			close(finished)
		})
		if err := <-finished; err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// Members returns the ids of a group's members.
func (b *Bus) Members(ctx context.Context, group string) ([]string, error) {
	// The client's own DescribeGroups fails on a member that has no assignment yet.
	response, err := b.transport.RoundTrip(ctx, b.client.Addr, &describegroups.Request{Groups: []string{group}})
	if err != nil {
		return nil, b.failed("describing "+group+" on", err)
	}
	var ids []string
	for _, described := range response.(*describegroups.Response).Groups {
		for _, member := range described.Members {
			ids = append(ids, member.MemberID)
		}
	}
	return ids, nil
}

func (b *Bus) evictMembers(ctx context.Context, group string) error {
	ids, err := b.Members(ctx, group)
	if err != nil {
		return err
	}
	for _, id := range ids {
		request := &kafka.LeaveGroupRequest{GroupID: group, Members: []kafka.LeaveGroupRequestMember{{ID: id}}}
		if _, err := b.client.LeaveGroup(ctx, request); err != nil {
			return fmt.Errorf("removing a dead member of %s: %w", group, err)
		}
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
