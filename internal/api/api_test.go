package api

import "testing"

func TestOnlyAFlagMayLeaveOutTheGroup(t *testing.T) {
	for text, want := range map[string][2]Version{
		Group + "/v2alpha1": {V2alpha1, V2alpha1}, "v1beta1": {V1beta1, ""}, "example.com/v1beta1": {}, Group + "/v1": {},
	} {
		version, versionErr := ParseVersion(text)
		apiVersion, apiVersionErr := ParseAPIVersion(text)
		if [2]Version{version, apiVersion} != want || (versionErr != nil) != (version == "") || (apiVersionErr != nil) != (apiVersion == "") {
			t.Errorf("%s: %q, %v and %q, %v", text, version, versionErr, apiVersion, apiVersionErr)
		}
	}
}
