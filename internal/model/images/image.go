package images

import (
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// Image is what is known about one image: the releases that it may be, or be built on. The zero value is an unknown
// image, which may be like any release.
type Image struct {
	// Publisher is nil for an unknown image.
	Publisher *Publisher
	// Release is nil if the tag is not in the table.
	Release *Release
	// IsRebuilt is set for a custom build on a known image. Such a build may have more files, and another user or
	// architecture.
	IsRebuilt bool
}

// Identify looks an image up by its name, in any registry. The two parts are those of spec.image.
func Identify(repository, tag string) Image {
	repository, tag = withoutDigest(repository, tag)
	for _, release := range slices.Backward(releases) {
		if !release.hasTag(tag) {
			continue
		}
		if isOwn := release.Publisher.publishes(repository); isOwn || release.Publisher.NamedInTags {
			return Image{Publisher: release.Publisher, Release: release, IsRebuilt: !isOwn}
		}
	}
	for _, release := range releases {
		if release.Publisher.publishes(repository) && !LacksScripts(repository, tag) {
			return Image{Publisher: release.Publisher}
		}
	}
	return Image{}
}

func (p *Publisher) publishes(repository string) bool {
	return slices.ContainsFunc(p.Repositories, func(known string) bool { return isOrMirrors(repository, known) })
}

// A mirror puts its own host and folders first. One that allows no further folders joins the path with hyphens.
func isOrMirrors(repository, known string) bool {
	for _, end := range [...]string{known, strings.ReplaceAll(known, "/", "-")} {
		if start, ok := strings.CutSuffix(repository, end); ok && (start == "" || strings.HasSuffix(start, "/")) {
			return true
		}
	}
	return false
}

func matches(pattern, tag string) bool {
	// The only error is a malformed pattern, and a test finds every row by its tag.
	matched, _ := path.Match(pattern, tag)
	return matched
}

// A digest follows the tag, or is split across both parts and leaves no tag.
func withoutDigest(repository, tag string) (bareRepository, bareTag string) {
	if name, isSplit := strings.CutSuffix(repository, "@sha256"); isSplit {
		return Split(name)
	}
	tag, _, _ = strings.Cut(tag, "@")
	return repository, tag
}

// Split takes a container's image apart. The tag is empty if it has none.
func Split(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(image, ':'); colon > strings.LastIndexByte(image, '/') {
		return image[:colon], image[colon+1:]
	}
	return image, ""
}

// LacksScripts reports whether an image is known to have ZooKeeper, but not the operator's scripts.
func LacksScripts(repository, tag string) bool {
	repository, tag = withoutDigest(repository, tag)
	// Only Docker Hub's official images have a path that is not written out.
	if path.Base(repository) == "zookeeper" && strings.Count(repository, "/") < 2 && !Pravega.publishes(repository) {
		if named, err := reference.ParseNormalizedNamed(repository); err == nil {
			repository = reference.Path(named)
		}
	}
	for _, known := range withoutScripts {
		if isOrMirrors(repository, known.repository) && matches(known.tag, tag) {
			return true
		}
	}
	return false
}

// IsStock reports whether the image is its publisher's own or a mirror of it, so that its files and user are known.
func (i Image) IsStock() bool { return i.Publisher != nil && !i.IsRebuilt }

// Every reports whether something holds for each release that the image may be.
func (i Image) Every(holds func(*Release) bool) bool {
	if i.Release != nil {
		return holds(i.Release)
	}
	for _, release := range releases {
		if (i.Publisher == nil || i.Publisher == release.Publisher) && !holds(release) {
			return false
		}
	}
	return true
}

// distinct returns the values of one fact among the releases that the image may be.
func distinct[T comparable](image Image, fact func(*Release) T) (values []T) {
	image.Every(func(release *Release) bool {
		if value := fact(release); !slices.Contains(values, value) {
			values = append(values, value)
		}
		return true
	})
	return values
}

// Javas returns each version of Java that the image may have.
func (i Image) Javas() []int { return distinct(i, func(r *Release) int { return r.Java }) }

// Launcher returns the image's launcher, or nil if it is not known.
func (i Image) Launcher() *Launcher {
	if all := distinct(i, func(r *Release) *Launcher { return r.Launcher }); len(all) == 1 {
		return all[0]
	}
	return nil
}

// HasZooKeeperFrom reports whether the image is sure to have this line of ZooKeeper, or a later one.
func (i Image) HasZooKeeperFrom(line Version) bool {
	return i.Every(func(r *Release) bool { return !r.ZooKeeper.HasOlderMinorThan(line) })
}

// HasZooKeeperBefore reports whether the image is sure to have an earlier line of ZooKeeper.
func (i Image) HasZooKeeperBefore(line Version) bool {
	return i.Every(func(r *Release) bool { return r.ZooKeeper.HasOlderMinorThan(line) })
}

// LacksBuildFor reports whether the image is known not to run on an architecture.
func (i Image) LacksBuildFor(architecture string) bool {
	return i.IsStock() && i.Every(func(r *Release) bool { return !slices.Contains(r.Architectures, architecture) })
}

// NettyNeedsQuorum reports whether the image is certain to have ZOOKEEPER-4453.
func (i Image) NettyNeedsQuorum() bool {
	return i.Every(func(r *Release) bool { return r.ZooKeeper.NettyNeedsQuorum() })
}
