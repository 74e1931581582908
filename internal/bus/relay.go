package bus

import (
	"context"
	"net"

	"github.com/inquest-hpc/inquest/schemas"
)

// CollectorTopics returns the topics that collectors write to, those that they read, and the one for job records.
func CollectorTopics() (written, read []string, jobs string) {
	return topics(AllKinds), []string{RequestTopic}, Topic(schemas.KindJobs)
}

// EnsureCollectorTopics creates them, for collectors that may not.
func (b *Bus) EnsureCollectorTopics(ctx context.Context) error {
	if err := b.EnsureTopics(ctx); err != nil {
		return err
	}
	return b.ensureRequestTopic(ctx)
}

// Dial returns a connection that has logged in to the first broker, which must not use TLS.
func (b *Bus) Dial(ctx context.Context) (conn net.Conn, err error) {
	dialer := b.dialer()
	dialer.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return conn, err
	}
	if _, err := dialer.DialContext(ctx, "tcp", b.brokers[0]); err != nil {
		return nil, b.failed("reaching", err)
	}
	return conn, nil
}
