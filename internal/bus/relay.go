package bus

import (
	"context"
	"net"
)

// CollectorTopics returns the topics that a collector writes to, and those that it reads.
func CollectorTopics() (written, read []string) { return topics(AllKinds), []string{RequestTopic} }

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
