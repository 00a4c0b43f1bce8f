ALTER TABLE runs ADD COLUMN step_label TEXT; -- the title or id of the step that it is a try at
UPDATE runs SET step_label = coalesce(title, name) FROM steps WHERE steps.run = runs.id;

CREATE INDEX plans_by_flow ON plans (extra ->> 'workflow_id') WHERE extra IS NOT NULL;
