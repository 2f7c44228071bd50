// Package render turns an Application's folder into Kubernetes objects.
//
// Data moves one way. A [Request] and the folder's loom.yaml give a plan. Each
// [Step] of the plan runs one [Engine] on the objects of earlier steps. The objects are
// then checked, given their sync options and returned in a [Result].
//
// Nothing here or in an engine touches the machine: files, variables, URLs,
// programs and the key are all behind [Sources]. The package imports no engine.
package render
