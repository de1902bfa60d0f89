package rig

// raiseLoopback has nothing to do where there are no namespaces.
func raiseLoopback() error { return nil }
