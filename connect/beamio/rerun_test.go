package beamio

import (
	"context"
	"io"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/proto"
)

// A rerunner sits between Prism, which never retries, and the worker, and has the worker run every bundle twice.
// What the first attempt gives is lost. The second gets the same input under another name, and Prism takes it for the first.
type rerunner struct {
	control, data chan proto.Message // to the worker

	mu      sync.Mutex
	bundles map[string]*recorded
	reruns  int
}

type recorded struct {
	request *fnpb.InstructionRequest
	input   []*fnpb.Elements_Data
}

const again = " again"

var rerunning atomic.Pointer[rerunner]

func runBundlesTwice(t *testing.T) {
	r := &rerunner{control: make(chan proto.Message, 1000), data: make(chan proto.Message, 1000), bundles: map[string]*recorded{}}
	rerunning.Store(r)
	*jobopts.Experiments = "prism_disable_sdf_split" // a bundle that is cut short would differ from its record
	t.Cleanup(func() {
		rerunning.Store(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		if *jobopts.Experiments = ""; r.reruns == 0 || r.reruns != len(r.bundles) {
			t.Errorf("%d of %d bundles were run again", r.reruns, len(r.bundles))
		}
	})
}

func (r *rerunner) dial(endpoint string) (*grpc.ClientConn, error) {
	intercept := func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, opts...)
		s := &rerunStream{ClientStream: stream, rerunner: r}
		switch {
		case err != nil:
			return nil, err
		case strings.HasSuffix(method, "/Control"):
			s.receive(r.control, new(fnpb.InstructionRequest))
		case strings.HasSuffix(method, "/Data"):
			s.receive(r.data, new(fnpb.Elements))
		}
		return s, nil
	}
	return grpc.NewClient("passthrough:///"+endpoint, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)), grpc.WithStreamInterceptor(intercept))
}

// record notes what Prism sends for a bundle.
func (r *rerunner) record(m proto.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	bundle := func(id string) *recorded {
		if r.bundles[id] == nil {
			r.bundles[id] = &recorded{}
		}
		return r.bundles[id]
	}
	switch m := proto.Clone(m).(type) {
	case *fnpb.InstructionRequest:
		if m.GetProcessBundle() != nil {
			bundle(m.InstructionId).request = m
		}
	case *fnpb.Elements:
		for _, data := range m.Data {
			bundle(data.InstructionId).input = append(bundle(data.InstructionId).input, data)
		}
	}
}

// rerun starts a second attempt, if the instruction is a first one.
func (r *rerunner) rerun(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.bundles[id]
	if b == nil {
		return false
	}
	r.reruns++
	go func() {
		b.request.InstructionId += again
		r.control <- b.request
		for _, data := range b.input {
			data.InstructionId += again
			r.data <- &fnpb.Elements{Data: []*fnpb.Elements_Data{data}}
		}
	}()
	return true
}

type rerunStream struct {
	grpc.ClientStream
	*rerunner
	queue chan proto.Message
	ended chan struct{}
}

func (s *rerunStream) receive(queue chan proto.Message, empty proto.Message) {
	s.queue, s.ended = queue, make(chan struct{})
	go func() {
		defer close(s.ended)
		for m := proto.Clone(empty); s.ClientStream.RecvMsg(m) == nil; m = proto.Clone(empty) {
			s.record(m)
			queue <- m
		}
	}()
}

func (s *rerunStream) RecvMsg(m any) error {
	if s.queue == nil {
		return s.ClientStream.RecvMsg(m)
	}
	select {
	case next := <-s.queue:
		proto.Merge(m.(proto.Message), next)
		return nil
	case <-s.ended:
		return io.EOF
	}
}

func (s *rerunStream) SendMsg(m any) error {
	switch m := m.(type) {
	case *fnpb.InstructionResponse:
		if m.Error == "" && s.rerun(m.InstructionId) {
			return nil
		}
		m.InstructionId = strings.TrimSuffix(m.InstructionId, again)
	case *fnpb.StateRequest:
		m.InstructionId = strings.TrimSuffix(m.InstructionId, again)
	case *fnpb.Elements:
		for _, data := range m.Data { // the worker sends those of one bundle at a time
			var second bool
			if data.InstructionId, second = strings.CutSuffix(data.InstructionId, again); !second {
				return nil
			}
		}
	}
	return s.ClientStream.SendMsg(m)
}
