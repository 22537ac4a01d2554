package plaintext

import "testing"

func TestLine(t *testing.T) {
	if got, want := Line("é \"a\"\n\x1b[2J\u202e\xff"), `é "a"\n\x1b[2J\u202e`+"\uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	for limit, want := range map[int]string{8: "éééé", 7: "éé...", 6: "é..."} {
		if got := Clip("éééé", limit); got != want {
			t.Errorf("to %d: got %q, want %q", limit, got, want)
		}
	}
}

func TestNearestTellsATypoFromAnotherWord(t *testing.T) {
	for typed, want := range map[string]bool{"Replica": true, "size": false} {
		if nearest, near := Nearest(typed, []string{"ports", "replicas"}); near != want || near && nearest != "replicas" {
			t.Errorf("%s: %s, %t", typed, nearest, near)
		}
	}
}
