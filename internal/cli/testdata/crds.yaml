apiVersion: v1
kind: List
items:
  - apiVersion: apiextensions.k8s.io/v1beta1
    kind: CustomResourceDefinition
    metadata: {name: olds.example.com}
    spec: {group: example.com, version: v1alpha1, names: {kind: Old, plural: olds}}
    status: {storedVersions: [v1alpha1]}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: hooked.example.com}
    spec:
      conversion: {strategy: Webhook}
      versions: [{name: v1beta1, served: true, storage: true}, {name: v1, served: true}, {name: v2, served: false}]
    status: {storedVersions: [v1alpha1, v1beta1]}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: lossy.example.com}
    spec:
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {properties: {a: {}}}}}
        - {name: v2alpha1, served: true, schema: {openAPIV3Schema: {properties: {b: {}}}}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: reworded.example.com}
    spec:
      versions:
        - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {description: one}}}
        - {name: v2, served: true, schema: {openAPIV3Schema: {description: two}}}
