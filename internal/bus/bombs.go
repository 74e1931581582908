package bus

import (
	"errors"
	"io"

	"github.com/segmentio/kafka-go/compress"
)

// Chunks are compressed already, so a batch that Kafka's own compression shrank this far holds none.
const (
	mostExpansion     = 200
	mostUnpackedBytes = 16 << 20
)

var errBatchTooLarge = errors.New("its Kafka batch unpacks to more than 16 MiB, or 200 times its size, so it holds no chunks")

// The client unpacks every batch of a response into memory, whatever its size, and this table is
// the only place to stop it.
func init() {
	for i, codec := range compress.Codecs {
		if codec != nil {
			compress.Codecs[i] = boundedCodec{codec}
		}
	}
}

type boundedCodec struct{ compress.Codec }

func (c boundedCodec) NewReader(packed io.Reader) io.ReadCloser {
	r := &boundedReader{packed: io.LimitedReader{R: packed, N: mostUnpackedBytes}}
	r.ReadCloser = c.Codec.NewReader(&r.packed)
	return r
}

type boundedReader struct {
	io.ReadCloser
	packed   io.LimitedReader
	unpacked int64
}

func (r *boundedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.unpacked += int64(n)
	if r.unpacked > min(mostUnpackedBytes, mostExpansion*(mostUnpackedBytes-r.packed.N)) {
		return 0, errBatchTooLarge
	}
	return n, err
}
