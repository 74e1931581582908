package tail

import (
	"context"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/inquest-hpc/inquest/collector/internal/source"
	"github.com/inquest-hpc/inquest/schemas"
)

const (
	// queueBytes bounds the encoded chunks that wait for Kafka. It holds the largest one twice.
	queueBytes = 2 << 20
	// fullBatch is worth a request without waiting for more.
	fullBatch = queueBytes / 4
)

// parcel is a chunk, and the progress that is certain once Kafka has it. The chunk may be absent.
type parcel struct {
	kind     schemas.Kind
	message  []byte
	entry    *entry
	progress progress
}

// shipper sends the chunks of all files together, in order, and moves their checkpoints afterwards.
type shipper struct {
	env     *source.Env
	ledger  *ledger
	waits   waits
	room    *semaphore.Weighted
	parcels chan parcel
	failing bool
}

func newShipper(env *source.Env, l *ledger, w waits) *shipper {
	return &shipper{env: env, ledger: l, waits: w, room: semaphore.NewWeighted(queueBytes), parcels: make(chan parcel, 64)}
}

// weight counts a parcel's own memory too, so that empty ones are bounded.
func (p *parcel) weight() int64 { return int64(len(p.message)) + 512 }

// put waits for room. It fails only when ctx ends.
func (s *shipper) put(ctx context.Context, p parcel) error {
	if err := s.room.Acquire(ctx, p.weight()); err != nil {
		return err
	}
	select {
	case s.parcels <- p:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *shipper) run(ctx context.Context) {
	save := time.NewTicker(s.waits.save)
	defer save.Stop()
	var batch []parcel
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-save.C:
			s.report(s.ledger.save())
		case first := <-s.parcels:
			batch = s.gather(append(batch[:0], first))
			if s.send(ctx, batch) != nil {
				return
			}
			clear(batch)
		}
	}
}

func (s *shipper) gather(batch []parcel) []parcel {
	timeout := time.After(s.waits.gather)
	for size := batch[0].weight(); size < fullBatch; size += batch[len(batch)-1].weight() {
		select {
		case p := <-s.parcels:
			batch = append(batch, p)
		case <-timeout:
			return batch
		}
	}
	return batch
}

func (s *shipper) send(ctx context.Context, batch []parcel) error {
	// A full disk is when logs matter most, so they go out even if their reading cannot be saved.
	s.report(s.ledger.pin())
	messages := map[schemas.Kind][][]byte{}
	var weight int64
	for i := range batch {
		p := &batch[i]
		if weight += p.weight(); p.message != nil {
			messages[p.kind] = append(messages[p.kind], p.message)
		}
	}
	for kind, ofKind := range messages {
		// Chunks stand alone, so any partition will do, and a random one spreads the load.
		if err := s.env.Deliver(ctx, kind, rand.Uint64(), ofKind...); err != nil {
			return err
		}
	}
	s.ledger.update(func() {
		for i := range batch {
			batch[i].entry.Sent = batch[i].progress
		}
	})
	s.room.Release(weight)
	return nil
}

func (s *shipper) report(err error) {
	if err != nil && !s.failing {
		s.env.Log.Warn("files will be read again after a restart", "error", err)
	}
	s.failing = err != nil
}
