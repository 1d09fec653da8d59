-- The views that docs/operations.md describes.

-- Every shard lists a file that holds many documents.
CREATE VIEW files AS
SELECT DISTINCT ON (path) path, sha256, error FROM stored_files;

CREATE VIEW documents AS
SELECT doc_id, version, path, line, files.sha256, title, text, metadata,
       nullif(len(page_starts), 0) AS pages,
       EXISTS (
           FROM problems
           WHERE problems.stale AND starts_with(stored.path || '/', problems.path || '/')
       ) AS stale
FROM stored_raw_documents AS stored
LEFT JOIN files USING (path);

CREATE VIEW sections AS
SELECT * EXCLUDE (version) FROM stored_sections;

CREATE VIEW chunks AS
SELECT spans.* EXCLUDE (version), window_key, precision, device, run_id, embedded_at, reason
FROM stored_token_spans AS spans
JOIN stored_late_chunked_vectors USING (chunk_id);

CREATE VIEW passages AS
SELECT chunk_id, doc_id, substring(text, start + 1, "end" - start) AS text
FROM stored_token_spans
JOIN stored_raw_documents USING (doc_id);
