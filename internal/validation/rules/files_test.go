package rules

import "testing"

func TestFilesThatSettingsName(t *testing.T) {
	const missing, store = "warn file-not-mounted", "ssl.quorum.keyStore.location"
	const atStore = missing + " spec.config.additionalConfig[" + store + "]"
	naming := func(file string) string { return extra(store+": "+file) + ", " }
	cases{
		"no mount":                {Object: inSpec(naming("/tls/key.pem")), Want: atStore},
		"a mount of another name": {Object: inSpec(naming("/tls/key.pem") + mounting("secret: {secretName: a}", "/tl")), Want: atStore},
		"a Secret":                {Object: inSpec(naming("/tls/key.pem") + mounting("secret: {secretName: a}", "/tls/"))},
		"one file of it":          {Object: inSpec(naming("/tls/key.pem") + mounting("secret: {secretName: a}", "/tls/key.pem, subPath: k"))},
		"items that lack it": {
			Object: inSpec(naming("/tls/key.pem") + mounting("secret: {secretName: a, items: [{key: k, path: k.pem}]}", "/tls")),
			Want:   atStore,
		},
		"an empty folder":         {Object: inSpec(naming("/tls/key.pem") + mounting("emptyDir: {}", "/tls")), Want: atStore},
		"an image of one's own":   {Object: inSpec(ownImage + naming("/tls/key.pem"))},
		"whose /conf is hidden":   {Object: inSpec(ownImage + naming("/conf/key.pem")), Want: atStore},
		"what an injector brings": {Object: inSpec(naming("/vault/secrets/key.pem"))},
		"a store in a flag":       {Object: withEnv("JVMFLAGS", "-Dzookeeper."+store+"=/tls/key.pem"), Want: missing + firstVariable},
		"an agent":                {Object: withEnv("JVMFLAGS", "-javaagent:/agent/a.jar=9404:/c.yaml"), Want: missing + firstVariable},
		"a log in no folder":      {Object: withEnv("JVMFLAGS", "-Xlog:gc*:file=/data/gc/gc.log:time"), Want: missing + firstVariable},
		"logs that work":          {Object: withEnv("JVMFLAGS", "-Xloggc:/data/gc.log -Xlog:gc:stdout -Xlog:gc:/tmp/gc.log")},
	}.Check(t, reviewer(t))
}
