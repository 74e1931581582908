package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func sample() Chunk {
	at := time.Date(2025, 3, 1, 14, 3, 51, 123456000, time.UTC)
	return Chunk{
		Header: Header{
			Cluster: "c", Node: "cn1", Source: "/m", Format: "syslog", Zone: "UTC", Preamble: "p",
			Stream: 1 << 63, Offset: 7, Anchor: at, Boot: at.Add(-time.Hour), ReadAt: at.Add(time.Second), NotBefore: at.Add(-time.Minute),
			Origin: Import, Kernel: true, Partial: true,
		},
		Payload: []byte("one\ntwo\n"),
	}
}

// seal makes a version 1 message of any body.
func seal(body []byte) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("INQ\x01"), crc32.Checksum(body, castagnoli)), body...)
}

func TestRoundTrip(t *testing.T) {
	for _, want := range []Chunk{sample(), {Payload: bytes.Repeat([]byte("x\n"), MaxPayload/2)}} {
		message, err := Append([]byte("kept"), &want)
		if err != nil {
			t.Fatal(err)
		}
		got := Chunk{Header: Header{Node: "stale"}}
		if err := Decode(&got, message[len("kept"):]); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Header, got.Header); diff != "" || !bytes.Equal(want.Payload, got.Payload) {
			t.Errorf("the chunk changed: %s", diff)
		}
	}
}

// Chunks outlive releases, in Kafka and in spools, so these bytes must decode for ever.
func TestVersion1StillDecodes(t *testing.T) {
	message, _ := hex.DecodeString("494e5101f5383f7a0101630203636e3103022f6d04067379736c6f670503555443060170070800000000000000" +
		"8008080700000000000000090800228964482f06000a08007ef58d472f06000b0840649864482f06000c08009b" +
		"f560482f06000d0801000000000000000e000f0000081c6f6e650a74776f0a")
	var got Chunk
	if err := Decode(&got, message); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sample(), got); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownFieldIsSkipped(t *testing.T) {
	var got Chunk
	err := Decode(&got, seal([]byte("\xf0\x03new"+"\x02\x03cn1"+"\x00"+"\x02\x04a\n")))
	if err != nil || got.Node != "cn1" || string(got.Payload) != "a\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	message, _ := Append(nil, new(sample()))
	for i := range message {
		damaged := bytes.Clone(message)
		damaged[i] ^= 0x10
		if Decode(&Chunk{}, damaged) == nil || Decode(&Chunk{}, message[:i]) == nil {
			t.Errorf("damage at byte %d went unnoticed", i)
		}
	}
}

func TestLimitsAndVersions(t *testing.T) {
	if err := Decode(&Chunk{}, []byte("INQ\x02 whatever")); !errors.Is(err, ErrNewerVersion) {
		t.Errorf("newer version: %v", err)
	}
	bomb := seal(binary.AppendUvarint([]byte{tagEnd}, 1<<31))
	_, bigPayload := Append(nil, &Chunk{Payload: make([]byte, MaxPayload+1)})
	_, bigHeader := Append(nil, &Chunk{Header: Header{Preamble: strings.Repeat("x", MaxHeader)}})
	for _, err := range []error{Decode(&Chunk{}, bomb), bigPayload, bigHeader} {
		if err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("want the limit named, got %v", err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	message, _ := Append(nil, new(sample()))
	f.Add(message[prefixSize:])
	f.Fuzz(func(t *testing.T, body []byte) {
		var chunk Chunk
		if Decode(&chunk, seal(body)) == nil && len(chunk.Payload) > MaxPayload {
			t.Errorf("decoded %d bytes", len(chunk.Payload))
		}
	})
}
