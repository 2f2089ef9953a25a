CREATE INDEX workflows_as_listed ON workflows (owner, (state = 'archived'), updated_at DESC);
CREATE INDEX workflows_by_name ON workflows (owner, lower(name));
CREATE INDEX workflows_by_state ON workflows (owner, state, id);
