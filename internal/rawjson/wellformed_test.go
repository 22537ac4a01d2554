package rawjson

import (
	"reflect"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func FuzzWellFormed(f *testing.F) {
	for _, seed := range []string{
		`{}`, ` [ ] `, `{ "a" : "b\\" , "\u0063\ud83d\ude00":[ "]\"" ,{"}":null}] ,"":-1.5e3 }`, `["", 1 ,true,"a" ,[[]],{}, null ]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// This also asks for valid UTF-8, which the API server sends.
		if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
			return
		}
		switch jsontext.Value(data).Kind() {
		case '{':
			want, _ := ParseObject(data)
			if got := Members(data); !reflect.DeepEqual(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		case '[':
			var want []jsontext.Value
			_ = Scan(data, func(s *Scanner) error {
				return s.Array(func() error {
					element, err := s.Value()
					want = append(want, element)
					return err
				})
			})
			if got := Elements(data); !reflect.DeepEqual(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
