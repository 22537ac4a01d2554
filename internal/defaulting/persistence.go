package defaulting

import (
	"slices"

	"github.com/pravega/zookeeper-operator/api/v1beta1"

	"github.com/zookeeper-webhook/zookeeper-webhook/internal/model/operator"
	"github.com/zookeeper-webhook/zookeeper-webhook/internal/rawjson"
)

func fillStorage(spec *section) {
	storageType := spec.Get("storageType")
	switch {
	case storageType != nil && storageType.Kind() != '"':
		return
	case operator.IsEphemeral(rawjson.String(storageType)):
		spec.fill("ephemeral", "{}")
		return
	}
	// The operator writes the type only when it also fills in the policy or the size.
	incomplete := false
	spec.within("persistence", func(persistence *section) {
		incomplete = persistence.Get("reclaimPolicy") == nil
		persistence.fill("reclaimPolicy", `"`+string(v1beta1.VolumeReclaimPolicyRetain)+`"`)
		persistence.within("spec", func(claim *section) {
			claim.fill("accessModes", `["ReadWriteOnce"]`)
			claim.within("resources", func(resources *section) {
				resources.within("requests", func(requests *section) {
					incomplete = incomplete || requests.Get("storage") == nil
					fillSize(requests)
				})
			})
		})
	})
	if incomplete {
		spec.fill("storageType", `"persistence"`)
	}
}

// Without a size the operator replaces all requests. Adding one beside other
// requests would keep those alive, and so change the claim.
func fillSize(requests *section) {
	if !slices.ContainsFunc(requests.Object, func(m rawjson.Member) bool { return string(m.Name) != "storage" }) {
		requests.fill("storage", `"`+v1beta1.DefaultZookeeperCacheVolumeSize+`"`)
	}
}
