package overview

// FilesInForce is the version that the server has of a file or folder which it follows.
type FilesInForce struct {
	Path     string `json:"path"`
	Version  string `json:"version"`
	LoadedAt int64  `json:"loadedAt"` // seconds since 1970
	// Failure is why the files, as they are now, are not in force, and empty if they are.
	Failure string `json:"failure"`
}
