-- Whom to write to about a repository. Other writers' links to this source's applications count too.
CREATE OR REPLACE VIEW `silver_servicenow`.`repository_owners` AS
WITH pairs AS (
  SELECT application_id, repository_id, coalesce(min(nullif(link_source, 'name_match')), min(link_source)) AS link_source
  FROM `silver`.`app_repo_mapping`
  GROUP BY application_id, repository_id
),
explained AS (
  SELECT p.application_id, p.repository_id, coalesce(l.link_source, p.link_source) AS link_source,
    coalesce(l.confidence, if(p.link_source = 'name_match', 'inferred', 'stated')) AS confidence,
    coalesce(l.evidence, 'another writer put the link in silver.app_repo_mapping') AS evidence
  FROM pairs p
  LEFT JOIN (SELECT * FROM `silver_servicenow`.`nowlake_links` WHERE kind = 'link') l ON l.application_id = p.application_id AND l.repository_id = p.repository_id
)
SELECT l.repository_id, r.full_name, a.application_id, a.name AS application_name, a.team_id, a.team_name, a.owner_email, a.contact_email,
  l.link_source, l.confidence, l.evidence, a.criticality
FROM explained l
JOIN `silver_servicenow`.`nowlake_applications` a ON a.application_id = l.application_id
LEFT JOIN `silver_servicenow`.`repositories` r ON r.repository_id = l.repository_id
LEFT JOIN (SELECT DISTINCT repository_id FROM explained WHERE confidence = 'stated') s ON s.repository_id = l.repository_id
WHERE l.confidence = 'stated' OR s.repository_id IS NULL
