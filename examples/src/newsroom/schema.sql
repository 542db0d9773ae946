CREATE TABLE users (
    tenant TEXT NOT NULL,
    name TEXT NOT NULL,
    blocked INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, name)
);

-- AUTOINCREMENT, so that a handle to deleted content never finds its successor.
CREATE TABLE content (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL,
    type TEXT NOT NULL,
    author TEXT NOT NULL,
    published INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    fields TEXT NOT NULL
);
CREATE INDEX content_by_tenant ON content (tenant, id);

CREATE VIRTUAL TABLE search USING fts5 (title, body, tokenize = 'porter unicode61');

INSERT INTO users (tenant, name) VALUES ('', 'ada'), ('', 'ben'), ('', 'eve'), ('', 'root');

INSERT INTO content (tenant, type, author, published, revision, fields) VALUES
    ('', 'article', 'ada', 1, 1, json_object(
        'title', 'Harbour bridge reopens',
        'body', 'The harbour bridge is open again after two years of repairs. Cyclists get a lane of their own.',
        'section', 'city', 'priority', 4, 'tags', json_array('transport'))),
    ('', 'article', 'ben', 1, 1, json_object(
        'title', 'Library opens on Sundays',
        'body', 'From next month the central library, by the harbour, stays open seven days a week.',
        'section', 'culture', 'priority', 2)),
    ('', 'article', 'ada', 0, 1, json_object(
        'title', 'Notes on the budget',
        'body', 'The council votes on the budget in spring. Figures still to be checked.',
        'section', 'city')),
    ('', 'page', 'eve', 1, 1, json_object(
        'title', 'About us',
        'body', 'We report on the city and its harbour.',
        'slug', 'about', 'in_menu', json('true')));

INSERT INTO search (rowid, title, body) SELECT id, fields ->> 'title', fields ->> 'body' FROM content;

PRAGMA user_version = 1;
