package serve

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/conversion"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

const (
	conversionAPIVersion = "apiextensions.k8s.io/v1"
	conversionOpening    = `{"apiVersion":"` + conversionAPIVersion + `","kind":"ConversionReview","response":{"uid":`
	// Each object and each renamed key takes more memory than its JSON does, so their number is limited too.
	maxObjects = 50_000
)

type conversionReview struct {
	envelope
	desired api.Version
	objects []conversion.Object
}

func parseConversionReview(body []byte) (*conversionReview, error) {
	var (
		r       conversionReview
		desired string
	)
	err := r.read(body, "ConversionReview", func(s *rawjson.Scanner, name []byte) (err error) {
		switch {
		case string(name) == "desiredAPIVersion":
			desired, err = s.String()
		case string(name) == "objects" && s.Peek() != 'n':
			err = s.Array(func() error { return r.readObject(s, body) })
		default:
			err = s.Skip()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if r.apiVersion != conversionAPIVersion {
		return nil, fmt.Errorf("its apiVersion is %.80q: want %s", r.apiVersion, conversionAPIVersion)
	}
	if r.desired, err = api.ParseAPIVersion(desired); err != nil {
		return nil, fmt.Errorf("request.desiredAPIVersion: %w", err)
	}
	return &r, nil
}

func (r *conversionReview) readObject(s *rawjson.Scanner, body []byte) error {
	if len(r.objects) == maxObjects {
		return fmt.Errorf("it has more than %d objects", maxObjects)
	}
	object, err := conversion.ReadObject(s, body)
	if err != nil {
		return fmt.Errorf("request.objects[%d]: %w", len(r.objects), err)
	}
	r.objects = append(r.objects, object)
	return nil
}

func (r *conversionReview) convertedSize() int {
	size := max(len(r.objects)-1, 0)
	for i := range r.objects {
		size += r.objects[i].Size(r.desired)
	}
	return size
}

var writers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64*kibibyte) }}

// convert writes the answer straight from the request's bytes, so it takes no memory of its own.
func convert(_ caller, w http.ResponseWriter, body []byte) (result, *refusal) {
	review, err := parseConversionReview(body)
	if err != nil {
		return failed, refuse(http.StatusBadRequest, "this is not a usable ConversionReview: %s",
			plaintext.Clip(err.Error(), maxReason))
	}
	out := writers.Get().(*bufio.Writer)
	out.Reset(w)
	defer func() {
		out.Reset(nil)
		writers.Put(out)
	}()
	const closing = "]}}"
	opening := rawjson.AppendString(append(out.AvailableBuffer(), conversionOpening...), review.uid)
	opening = append(opening, `,"result":{"status":"Success"},"convertedObjects":[`...)
	// Without a length the answer is chunked, which costs a system call more.
	w.Header().Set("Content-Length", strconv.Itoa(len(opening)+review.convertedSize()+len(closing)))
	_, _ = out.Write(opening)
	for i := range review.objects {
		if i > 0 {
			_ = out.WriteByte(',')
		}
		review.objects[i].Write(out, review.desired)
	}
	_, _ = out.WriteString(closing)
	if out.Flush() != nil {
		return failed, nil
	}
	return converted, nil
}

func refuseConversion(w http.ResponseWriter, body []byte, why *refusal) {
	uid := uidOf(body)
	w.WriteHeader(why.httpStatus(uid))
	_, _ = fmt.Fprintf(w, `%s%s,"result":{"status":"Failure","code":%d,"message":%s}}}`,
		conversionOpening, rawjson.AppendString(nil, uid), why.code, rawjson.AppendString(nil, why.message))
}
