package serve

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/api"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/solr"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

// envelope is what admission and conversion reviews share.
type envelope struct{ apiVersion, kind, uid string }

// read scans a review once, and calls member for each field of the request except the UID.
func (e *envelope) read(body []byte, kind string, member func(s *rawjson.Scanner, name []byte) error) error {
	hasRequest := false
	err := rawjson.Scan(body, func(s *rawjson.Scanner) error {
		return s.Object(func(name rawjson.Name) (err error) {
			switch string(name.Text) {
			case "apiVersion":
				e.apiVersion, err = s.String()
			case "kind":
				e.kind, err = s.String()
			case "request":
				hasRequest = true
				err = s.Object(func(name rawjson.Name) (err error) {
					if string(name.Text) != "uid" {
						return member(s, name.Text)
					}
					e.uid, err = s.String()
					return err
				})
			default:
				err = s.Skip()
			}
			return err
		})
	})
	switch {
	case len(body) == 0:
		return errors.New("the body is empty")
	case err != nil:
		return err
	case e.kind != kind:
		return fmt.Errorf("its kind is %.80q", e.kind)
	case !hasRequest:
		return errors.New("it has no request")
	case e.uid == "":
		return errors.New("request.uid is missing")
	}
	return nil
}

// uidOf finds the UID of a refused review, even if the body is truncated.
func uidOf(body []byte) (uid string) {
	_ = rawjson.Scan(body, func(s *rawjson.Scanner) error {
		return s.Object(func(name rawjson.Name) error {
			if string(name.Text) != "request" || s.Peek() != '{' {
				return s.Skip()
			}
			return s.Object(func(name rawjson.Name) error {
				value, err := s.Value()
				if string(name.Text) == "uid" {
					uid = rawjson.String(value)
				}
				return err
			})
		})
	})
	return uid
}

// admissionReview is the part of an AdmissionReview that the hooks need.
type admissionReview struct {
	envelope
	// subject is the kind that the route is for.
	subject           schema.GroupVersionKind
	operation         admissionv1.Operation
	subResource, user string
	// fieldManager is empty unless the client has named one.
	fieldManager string
	// objectKind is the kind of object, and sentVersion the version that the client wrote.
	objectKind, sentVersion string
	object, old             *rawjson.Resource
	dryRun, orphansChildren bool
}

const admissionAPIVersion = "admission.k8s.io/v1"

var (
	clusterKind   = api.V1beta1.Kind()
	solrCloudKind = schema.GroupVersionKind{Group: solr.Group, Version: solr.Version, Kind: solr.Kind}
)

func parseAdmissionReview(body []byte, subject schema.GroupVersionKind) (*admissionReview, error) {
	r, apiVersion := admissionReview{subject: subject}, subject.GroupVersion().String()
	switch err := r.read(body, "AdmissionReview", r.readMember); {
	case r.isDeletion() && r.uid != "":
		r.object = nil
		// A deletion is never denied, so an unreadable one is allowed without validation.
		if err != nil || r.old == nil || r.old.APIVersion != apiVersion || r.objectKind != subject.Kind {
			r.old = nil
		}
		return &r, nil
	case err != nil:
		return nil, err
	case r.apiVersion != admissionAPIVersion:
		return nil, fmt.Errorf("its apiVersion is %.80q: want %s", r.apiVersion, admissionAPIVersion)
	case r.isExempt():
		return &r, nil
	case r.operation != admissionv1.Create && r.operation != admissionv1.Update:
		return nil, fmt.Errorf("request.operation is %.80q", r.operation)
	case r.object == nil:
		return nil, errors.New("request.object is missing")
	case r.operation == admissionv1.Update && r.old == nil:
		return nil, errors.New("request.oldObject is missing from an update")
	case r.objectKind != "" && r.objectKind != subject.Kind:
		return nil, fmt.Errorf("this webhook is for %s, not for %.80q", subject.Kind, r.objectKind)
	case r.object.APIVersion != apiVersion:
		return nil, fmt.Errorf("the object is in %.80q: register the webhook for %s, with matchPolicy Equivalent",
			r.object.APIVersion, apiVersion)
	case r.operation == admissionv1.Create:
		r.old = nil
	}
	return &r, nil
}

// isExempt reports whether a request needs no review. A broader registration than ours might send such requests.
func (r *admissionReview) isExempt() bool {
	return r.isDeletion() && r.old == nil || r.operation == admissionv1.Connect || r.subResource != ""
}

func (r *admissionReview) isDeletion() bool { return r.operation == admissionv1.Delete }

// resource returns the object that is written, or deleted.
func (r *admissionReview) resource() *rawjson.Resource { return cmp.Or(r.object, r.old) }

func (r *admissionReview) readMember(s *rawjson.Scanner, name []byte) (err error) {
	switch string(name) {
	case "operation":
		var operation string
		operation, err = s.String()
		r.operation = admissionv1.Operation(operation)
	case "dryRun":
		r.dryRun = s.Peek() == 't'
		err = s.Skip()
	case "options":
		var options jsontext.Value
		options, err = s.Value()
		r.fieldManager = rawjson.String(rawjson.Lookup(options, "fieldManager"))
		r.orphansChildren = rawjson.String(rawjson.Lookup(options, "propagationPolicy")) == string(metav1.DeletePropagationOrphan)
	case "subResource":
		r.subResource, err = s.String()
	case "kind":
		r.objectKind, err = readStringAt(s, "kind")
	case "requestKind":
		r.sentVersion, err = readStringAt(s, "version")
	case "userInfo":
		r.user, err = readStringAt(s, "username")
	case "object":
		r.object, err = s.ReadResource()
	case "oldObject":
		r.old, err = s.ReadResource()
	default:
		err = s.Skip()
	}
	return err
}

// readStringAt consumes an object, and returns one of its members.
func readStringAt(s *rawjson.Scanner, wanted string) (text string, err error) {
	value, err := s.Value()
	return rawjson.String(rawjson.Lookup(value, wanted)), err
}

func (r *admissionReview) version() api.Version {
	if r.sentVersion == string(api.V2alpha1) {
		return api.V2alpha1
	}
	return api.V1beta1
}
