package databricks

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/databricks/databricks-sdk-go/service/catalog"
	"github.com/databricks/databricks-sdk-go/service/files"

	statements "nowlake/sql"
)

// A staged file is <volume>/batch-<random>/rows.parquet.
const (
	stagingVolume = "nowlake_staging"
	folderPrefix  = "batch-"
	stagedFile    = "rows.parquet"

	volumeGrants = "READ VOLUME and WRITE VOLUME on " + stagingVolume
)

// Stage implements lake.Engine. The file is held in memory until it is uploaded,
// so that a killed process leaves no rows on the local disk.
func (e *Engine) Stage(ctx context.Context, schema string, write func(io.Writer) error) (string, func(), error) {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return "", nil, err
	}
	var folder string
	remove := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
		defer cancel()
		_ = e.unstage(ctx, folder) // the next Lock clears what this could not
	}
	err := retryCall(ctx, func() error {
		// A failed upload may still land, so its folder is never used again.
		folder = path.Join(e.volume(schema), folderPrefix+strings.ToLower(rand.Text()))
		err := e.files.Upload(ctx, files.UploadRequest{
			FilePath:  path.Join(folder, stagedFile),
			Contents:  rewindable{bytes.NewReader(content.Bytes())},
			Overwrite: true,
		})
		if err != nil {
			remove()
		}
		return err
	})
	if err != nil {
		return "", nil, explainCall(err, "upload to "+e.volume(schema), volumeGrants)
	}
	return "parquet." + statements.Name(folder), remove, nil
}

// rewindable is a body that the SDK can send again.
type rewindable struct{ io.ReadSeeker }

func (rewindable) Close() error { return nil }

func (e *Engine) volume(schema string) string {
	return path.Join("/Volumes", e.options.Catalog, strings.ToLower(schema), stagingVolume)
}

func (e *Engine) unstage(ctx context.Context, folder string) error {
	return retryCall(ctx, func() error {
		err := e.files.DeleteByFilePath(ctx, path.Join(folder, stagedFile))
		if err == nil || errors.Is(err, apierr.ErrNotFound) {
			err = e.files.DeleteDirectoryByDirectoryPath(ctx, folder)
		}
		if errors.Is(err, apierr.ErrNotFound) {
			return nil
		}
		return err
	})
}

// prepareVolume creates the volume, or clears what an earlier writer left in it.
func (e *Engine) prepareVolume(ctx context.Context, schema string) error {
	volume := e.volume(schema)
	var entries []files.DirectoryEntry
	err := retryCall(ctx, func() (err error) {
		entries, err = e.files.ListDirectoryContentsAll(ctx, files.ListDirectoryContentsRequest{DirectoryPath: volume})
		return err
	})
	if errors.Is(err, apierr.ErrNotFound) {
		return e.createVolume(ctx, schema)
	}
	for _, entry := range entries {
		if err == nil && entry.IsDirectory && strings.HasPrefix(entry.Name, folderPrefix) {
			err = e.unstage(ctx, path.Join(volume, entry.Name))
		}
	}
	return explainCall(err, "clear "+volume, volumeGrants)
}

func (e *Engine) createVolume(ctx context.Context, schema string) error {
	err := retryCall(ctx, func() error {
		_, err := catalog.NewVolumes(e.client).Create(ctx, catalog.CreateVolumeRequestContent{
			CatalogName: e.options.Catalog,
			SchemaName:  strings.ToLower(schema),
			Name:        stagingVolume,
			VolumeType:  catalog.VolumeTypeManaged,
			Comment:     "Files on their way into nowlake's tables. Empty between runs.",
		})
		return err
	})
	if refusal, ok := errors.AsType[*apierr.APIError](err); ok && strings.HasSuffix(refusal.ErrorCode, "ALREADY_EXISTS") {
		return nil
	}
	return explainCall(err, "create the volume "+e.volume(schema), "CREATE VOLUME on the schema")
}

// retryCall repeats a REST call after the faults that the SDK gives up on, such as 500 and 502.
func retryCall(ctx context.Context, call func() error) error {
	return retry(ctx, func() error {
		err := call()
		refusal, ok := errors.AsType[*apierr.APIError](err)
		if ok && refusal.StatusCode/100 == 4 && refusal.StatusCode != http.StatusTooManyRequests {
			return backoff.Permanent(err)
		}
		return err
	}, backoff.WithMaxTries(attempts))
}
