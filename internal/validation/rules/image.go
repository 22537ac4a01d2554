package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/fieldpath"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/cluster"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/images"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/plaintext/redact"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/validation"
)

// Kubernetes checks a reference only on the node, with this parser.
var imageReference = &validation.Rule{
	ID: "image-reference", Severity: validation.Deny,
	Consequence: "The image reference is malformed, so every pod would stay in InvalidImageName. " +
		"The operator joins repository and tag with a colon. Adobe's operator fills in each apart from the other, so the " +
		"rule also warns of Pravega's repository or tag alone, which then names no image. Solr writes that repository by default.",
	Remedy: "Keep the tag out of the repository. To pin a digest, write the tag as 0.2.15@sha256:DIGEST. " +
		"Under Adobe's operator, write both the repository and the tag.",
	Example: `spec: {image: {repository: "pravega/zookeeper:0.2.15"}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		if referenceError(c.Spec.Image.ToString()) != nil {
			explainOwnImage(c, found)
		} else if c.Operator.Images == images.Adobe {
			checkHalfDefaulted(c, found)
		}
		for at, container := range containers(c) {
			if err := referenceError(container.Image); err != nil && redact.HasCredentials(container.Image) {
				reportCredentials(found, at.Child("image"), container.Image)
			} else if err != nil {
				found.Add(at.Child("image"), "no node can pull %s (%s)", quote(container.Image), err.Error()).
					Fix("write it as registry/name:tag, with the name in lower case")
			}
		}
	},
}

func checkHalfDefaulted(c *cluster.Cluster, found *validation.Collector) {
	const problem, guess = "no node could pull the image, because the operator adds Adobe's %s to this %s of Pravega's", "the CRD looks like Adobe's"
	switch pravegas := images.Pravega.Repositories[0]; {
	case c.LeavesToOperator.Tag == c.LeavesToOperator.Repository:
	case c.LeavesToOperator.Tag && c.Image.Publisher == images.Pravega:
		found.Add(repositoryField, problem, "tag", "repository").Fix("write a tag too, such as %s", images.Pravega.LatestTag).Assuming(guess)
	case c.LeavesToOperator.Repository && images.Identify(pravegas, c.Written.Image.Tag).Release.IsFrom(images.Pravega):
		found.Add(tagField, problem, "repository", "tag").Fix("write the repository %s too", pravegas).Assuming(guess)
	}
}

// reportCredentials leaves out the parser's error, which could repeat a part of the password.
func reportCredentials(found *validation.Collector, at fieldpath.Path, image string) {
	found.Add(at, "no node can pull %s, since only a digest may follow @", quote(image)).
		Fix("put any credentials in %s", pullSecretsField)
}

// Kubernetes' own validation refuses an empty image, and white space around one.
func referenceError(image string) error {
	image = strings.TrimSpace(image)
	if image == "" {
		return nil
	}
	_, err := reference.ParseNormalizedNamed(image)
	return err
}

// explainOwnImage tries the repository and the tag each by itself.
func explainOwnImage(c *cluster.Cluster, found *validation.Collector) {
	image := c.Spec.Image
	joined := quote(image.ToString())
	if redact.HasCredentials(image.ToString()) {
		at := tagField
		if redact.HasCredentials(image.Repository) {
			at = repositoryField
		}
		reportCredentials(found, at, image.ToString())
		return
	}
	name, endsInAlgorithm := strings.CutSuffix(strings.TrimLeftFunc(image.Repository, unicode.IsSpace), "@sha256")
	repository, err := reference.ParseNormalizedNamed(name)
	switch {
	case err != nil:
		found.Add(repositoryField, "no node can pull %s (%s)", joined, err.Error()).
			Fix("write the repository as registry/name, in lower case")
	case !reference.IsNameOnly(repository) && !endsInAlgorithm:
		found.Add(repositoryField, "the operator appends the tag, and no node can pull %s", joined).
			Fix("move the tag or digest to %s", tagField)
	}
	standIn := "zookeeper:"
	if endsInAlgorithm {
		standIn = "zookeeper@sha256:"
	}
	err = referenceError(standIn + image.Tag)
	switch {
	case err == nil:
	case strings.HasPrefix(image.Tag, "sha256:"):
		found.Add(tagField, "no node can pull %s", joined).
			Fix("put a version before the digest, as in 0.2.15@sha256:DIGEST")
	default:
		found.Add(tagField, "no node can pull %s (%s)", joined, err.Error()).
			Fix("a tag has up to 128 letters, digits, dots, hyphens and underscores")
	}
}

var imageWithoutScripts = &validation.Rule{
	ID: "image-without-scripts", Severity: validation.Warn,
	Consequence: "The operator starts /usr/local/bin/zookeeperStart.sh, which general-purpose ZooKeeper images lack, so " +
		"the pods crash at once.",
	Remedy:  "Use one of the operator's images, or one built from its docker folder.",
	Example: `spec: {image: {repository: zookeeper, tag: 3.9.3}}`,
	Object: func(c *cluster.Cluster, found *validation.Collector) {
		image := c.Spec.Image
		bringsScripts := func(m corev1.VolumeMount) bool { return strings.HasPrefix(path.Clean(m.MountPath), scriptsDir) }
		if c.Image.Publisher == nil && images.LacksScripts(image.Repository, image.Tag) &&
			!slices.ContainsFunc(c.Spec.VolumeMounts, bringsScripts) {
			found.Add(repositoryField, "%s lacks the operator's zookeeperStart.sh, so the pods would crash", quote(image.Repository)).
				Fix("use %s or an image built like it", cmp.Or(c.Operator.Images, images.Pravega).Repositories[0])
		}
	},
}

var imageReset = &validation.Rule{
	ID: "image-reset", Severity: validation.Warn, AsSent: true,
	Consequence: "A repository or tag that an update removes or empties becomes the default, and every member restarts " +
		"on that image.",
	Remedy:  "Name the image that the cluster is to run.",
	Before:  `spec: {image: {tag: 0.2.15}}`,
	Example: `spec: {}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		check := func(at fieldpath.Path, wasWritten, written, now string, isUnknown bool) {
			switch {
			case written != "" || wasWritten == "":
			case isUnknown:
				found.Add(at, "without a value this becomes your operator's default, and unless that is %s every member "+
					"restarts on another image", quote(wasWritten)).
					Fix("write it to keep it")
			case wasWritten != now:
				found.Add(at, "without a value this becomes the default %s, and every member restarts on another image",
					quote(now)).
					Fix("write %s to keep it", quote(wasWritten))
			}
		}
		was, written, now := &u.Old.Written.Image, &u.Written.Image, &u.Spec.Image
		// A fork's repository is its own default, and shows the fork even where its CRD is not available.
		isForks := u.Old.Image.IsStock() && u.Old.Image.Publisher != images.Pravega
		if !isForks {
			check(repositoryField, was.Repository, written.Repository, now.Repository, u.LeavesToOperator.Repository)
		}
		check(tagField, was.Tag, written.Tag, now.Tag, u.LeavesToOperator.Tag || isForks)
	},
}

var imageDowngrade = &validation.Rule{
	ID: "image-downgrade", Severity: validation.Warn, SafeToApply: true,
	Consequence: "The new image has an earlier minor version of ZooKeeper. It starts on data that a later one wrote, " +
		"and lacks the settings and requests that came since.",
	Remedy:  "Keep the minor version. If this is a rollback that you mean, back up the members' disks first.",
	Before:  `spec: {image: {tag: 0.2.14}}`,
	Example: `spec: {image: {tag: 0.2.13}}`,
	Change: func(u cluster.Update, found *validation.Collector) {
		was, now := u.Old.Image.Release, u.Image.Release
		if was != nil && now != nil && now.ZooKeeper.HasOlderMinorThan(was.ZooKeeper) && !u.NoMemberRan() {
			found.Add(tagField, "this downgrades ZooKeeper from %s to %s, on data that the newer version wrote",
				was.ZooKeeper, now.ZooKeeper).
				Fix("keep the minor version, or back up the data first")
		}
	},
}

// assumeImageIf is for a finding that may depend on the image's contents, which are a guess for an unknown tag.
func assumeImageIf(dependsOnImage bool, c *cluster.Cluster, f *validation.Finding) {
	if dependsOnImage && c.Image.Release == nil && c.Image.Publisher != nil {
		f.Assuming("if this image is like %s's known ones", c.Image.Publisher.Name)
	}
}
