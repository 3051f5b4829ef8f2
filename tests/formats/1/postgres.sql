CREATE FUNCTION refuse_log_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'the log is append-only: record a correction instead'; END $$;
CREATE TABLE board_counts (
    board text NOT NULL COLLATE pg_catalog."C",
    points double precision NOT NULL,
    players integer
);
CREATE TABLE boards (
    player text NOT NULL COLLATE pg_catalog."C",
    board text NOT NULL COLLATE pg_catalog."C",
    score double precision,
    rating double precision
);
CREATE TABLE chunks (
    last_born integer NOT NULL,
    kit text COLLATE pg_catalog."C",
    last_us bigint,
    last_origin integer,
    first_us bigint,
    first_origin integer,
    size integer,
    changed integer,
    undo bytea,
    tape bytea
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY chunks ALTER COLUMN undo SET STORAGE EXTERNAL;
ALTER TABLE ONLY chunks ALTER COLUMN tape SET STORAGE EXTERNAL;
CREATE TABLE events (
    "position" integer NOT NULL,
    originator_id text NOT NULL COLLATE pg_catalog."C",
    originator_version integer NOT NULL,
    topic text NOT NULL,
    recorded_us bigint NOT NULL,
    actor text NOT NULL,
    hash bytea NOT NULL,
    payload text NOT NULL,
    CONSTRAINT version_is_position CHECK (((originator_id <> 'ledger'::text) OR (originator_version = "position")))
);
CREATE TABLE ledger_format (
    version_num character varying(32) NOT NULL
);
CREATE TABLE names (
    player text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL
);
CREATE TABLE openings (
    last_born integer NOT NULL,
    states bytea
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY openings ALTER COLUMN states SET STORAGE EXTERNAL;
CREATE TABLE rosters (
    kit text NOT NULL COLLATE pg_catalog."C",
    first_slot integer NOT NULL,
    size integer,
    players bytea
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY rosters ALTER COLUMN players SET STORAGE EXTERNAL;
CREATE TABLE seats (
    player text NOT NULL COLLATE pg_catalog."C",
    kit text NOT NULL COLLATE pg_catalog."C",
    slot integer,
    rating double precision,
    tier text,
    division text,
    placed boolean,
    level integer,
    undecayed double precision,
    last_played_us bigint,
    games integer,
    wins integer,
    losses integer,
    draws integer,
    season_games integer,
    settled_days integer,
    returning_left integer,
    begun integer
);
CREATE VIEW standings AS
 SELECT seats.player,
    seats.kit,
    seats.rating,
    seats.tier,
    seats.division,
    seats.games,
    seats.wins,
    seats.losses,
    seats.draws,
    seats.season_games,
    seats.placed,
    seats.last_played_us
   FROM seats
  WHERE (seats.begun = 1);
CREATE TABLE subjects (
    subject text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL
);
CREATE TABLE tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL,
    scope text NOT NULL,
    created_us bigint NOT NULL,
    revoked_us bigint
);
CREATE TABLE tracking (
    application_name text NOT NULL COLLATE pg_catalog."C",
    notification_id bigint NOT NULL
);
INSERT INTO board_counts VALUES
	('', 1199, 0),
	('axe', 1450, 0),
	('', 1450, 0),
	('axe', 1177, 0),
	('', 1190, 0),
	('axe', 1047, 0),
	('', 1047, 0),
	('axe', 1246, 0),
	('', 1138, 0),
	('axe', 816, 0),
	('', 816, 0),
	('axe', 1045, 0),
	('', 1045, 0),
	('axe', 1247, 0),
	('', 1139, 0),
	('axe', 1169, 0),
	('', 1187, 0),
	('axe', 1066, 0),
	('', 1066, 0),
	('axe', 1269, 0),
	('', 1152, 0),
	('axe', 864, 0),
	('', 864, 0),
	('', 1186, 0),
	('axe', 1168, 0),
	('bow', 1199, 0),
	('axe', 1256, 0),
	('', 1144, 0),
	('axe', 1039, 0),
	('', 1039, 0),
	('axe', 1036, 0),
	('', 1036, 0),
	('axe', 817, 0),
	('', 817, 0),
	('', 1140, 0),
	('axe', 1248, 0),
	('bow', 978, 0),
	('', 1024, 0),
	('axe', 1024, 0),
	('axe', 1005, 0),
	('', 1005, 0),
	('bow', 974, 1),
	('axe', 860, 1),
	('axe', 839, 0),
	('', 860, 1),
	('', 839, 0),
	('axe', 1000, 2),
	('axe', 1007, 0),
	('', 1000, 2),
	('', 1007, 0),
	('axe', 1071, 1),
	('axe', 1101, 0),
	('', 1032, 1),
	('', 1050, 0),
	('axe', 1013, 0),
	('', 1013, 0);
INSERT INTO boards VALUES
	('ada', 'bow', 974, 974),
	('李雷', 'axe', 860, 860),
	('李雷', '', 860, 860),
	('Zoë', 'axe', 1000, 1000),
	('Zoë', '', 1000, 1000),
	('ada', 'axe', 1071, 1071),
	('ada', '', 1032.2, 1032.2),
	('cy', 'axe', 1000, 1000),
	('cy', '', 1000, 1000);
INSERT INTO chunks VALUES
	(83, 'axe', 1706097600250000, 51, 1701388800000000, 2, 51, 89, NULL, '\x00800c73670b060090a0101fe10d060090a0101fe10d06009000e83cf50d06009000e83cf50d06009000e83cf50d06009060bf5a090e060090c096781d0e060090c096781d0e060090c096781d0e060090c096781d0e060000a07e87270e060090206e96310e0600000056a53b0e0600908045b4450e0600908045b4450e060090e01cd2590e06009040f4ef6d0e06009040f4ef6d0e060090a0cb0d820e06009000a32b960e06009000a32b960e060090607a49aa0e060090c05167be0e060090c05167be0e060090202985d20e0600908000a3e60e0600908000a3e60e0600908000a3e60e0600908000a3e60e060090e0d7c0fa0e06009040afde0e0f06009040afde0e0f060090a086fc220f060090005e1a370f060090005e1a370f060090005e1a370f060090005e1a370f0600906035384b0f060090c00c565f0f060090c00c565f0f06009020e473730f06009080bb91870f06009080bb91870f060090e092af9b0f060090e092af9b0f060090e092af9b0f060090406acdaf0f060090406acdaf0f060090406acdaf0f060090406acdaf0f06000000000000a896400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a0564000000000000022400000000000c0724000000000000010c00000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000c072400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000c072400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a05640020000000500000005000000060000000600000007000000090000000a0000000b0000000b0000000b000000570000000d000000590000000e0000000f000000110000001200000013000000150000001600000017000000190000001a0000001b0000001d0000001e0000001f0000001f0000001f0000002100000022000000230000002500000026000000260000002600000027000000290000002a0000002b0000002d0000002e0000002f00000031000000310000003100000032000000330000003300000033000000020000000500000046000000060000004700000007000000090000000a0000000b0000004000000041000000570000000d000000590000000e0000000f000000110000001200000013000000150000001600000017000000190000001a0000001b0000001d0000001e0000001f000000490000005000000021000000220000002300000025000000260000004a0000005100000027000000290000002a0000002b0000002d0000002e0000002f000000310000004b0000005200000032000000330000004c00000053000000ffffff7f46000000ffffff7f47000000ffffff7fffffff7fffffff7fffffff7f4000000041000000ffffff7f58000000ffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7f4900000050000000ffffff7fffffff7fffffff7fffffff7fffffff7f4a00000051000000ffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7f4b00000052000000ffffff7fffffff7f4c00000053000000ffffff7f000000000100000002000000030000000300000003000000000000000300000002000000020000000200000000000000010000000300000003000000010000000100000002000000000000000100000003000000030000000100000003000000030000000000000001000000020000000200000002000000040000000300000001000000010000000200000002000000020000000400000001000000030000000300000001000000020000000300000002000000020000000200000001000000020000000200000002000000000000000200000001000000020000000200000004000000020000000100000004000000040000000400000000000000040000000300000000000000040000000300000004000000040000000200000002000000040000000200000002000000040000000200000003000000040000000400000004000000010000000000000004000000030000000400000004000000040000000000000002000000020000000400000002000000030000000400000000000000000000000000000003000000040000000400000004000000280000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000280000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000070000001004060300100008020800000000000006030002000000001000040006000010000200000000040003130300001000'),
	(68, 'axe', 1709404200000000, 68, 1706184000250000, 53, 16, 85, '\x5b22616461222c302c5b313134332e302c313730363031313230303235303030302c34362c322c342c302c312c312c302c315d5d2c5b2242656e222c312c5b313038382e302c313730363039373630303235303030302c31332c31302c322c312c322c302c302c315d5d2c5b226379222c322c5b3939392e302c313730363039373630303235303030302c31352c372c372c312c352c302c302c315d5d2c5b225a6fc3ab222c332c5b313034322e302c313730363039373630303235303030302c31352c392c342c322c352c302c302c315d5d2c5b22e69d8ee99bb7222c342c5b3930382e302c313730363039373630303235303030302c31352c312c31322c322c332c302c302c315d5d2c', '\x90a041ebc30f060090001909d80f060090001909d80f06009060f026ec0f060090c0c7440010060090c0c7440010060090c0c7440010060090c0c7440010060090209f6214100600908076802810060090807680281006009080768028100600908076802810060000a09b0e8e12060000a09b0e8e120600005a1eaeb11206000000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a05640000000000000f87f000000000000f87f000000000000f87f350000003600000037000000390000003a0000003a0000003a0000003b0000003d0000003e0000003e0000003e0000003f000000420000004300000044000000350000003600000037000000390000003a0000004d000000540000003b0000003d0000003e0000004e000000550000003f000000420000004300000044000000ffffff7fffffff7fffffff7fffffff7f4d00000054000000ffffff7fffffff7fffffff7f4e00000055000000ffffff7fffffff7fffffff7fffffff7fffffff7f010000000300000001000000010000000200000002000000020000000000000002000000020000000200000002000000030000000300000003000000000000000400000000000000040000000300000004000000040000000400000004000000010000000300000003000000030000000400000004000000040000000300000000000000001000040603130300000000'),
	(48, 'bow', 1706011200250000, 48, 1701388800000000, 3, 13, 48, NULL, '\x00800c73670b060090a0101fe10d06009060bf5a090e060090206e96310e060090e01cd2590e060090a0cb0d820e060090607a49aa0e060090202985d20e060090e0d7c0fa0e060090a086fc220f0600906035384b0f06009020e473730f060090e092af9b0f06000000000000bc92400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400000000000a056400300000004000000080000000c0000001000000014000000180000001c0000002000000024000000280000002c000000300000000300000004000000080000000c0000001000000014000000180000001c0000002000000024000000280000002c00000030000000ffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7fffffff7f0000000000000000010000000300000001000000000000000000000001000000030000000100000000000000000000000200000000000000010000000200000001000000040000000100000001000000020000000100000004000000010000000100000001000000280000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000002800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000007000000000400000003000006'),
	(69, 'bow', 1709424000000000, 69, 1706184000250000, 52, 4, 69, '\x5b2242656e222c302c5b313130332e302c313730353833383430303235303030302c34352c342c302c312c312c332c302c315d5d2c5b22616461222c312c5b3938302e302c313730353833383430303235303030302c31312c342c362c312c312c332c302c315d5d2c5b22e69d8ee99bb7222c322c5b3938302e302c313730353134373230303235303030302c322c302c322c302c302c31312c302c315d5d2c5b225a6fc3ab222c332c5b313031372e302c313730353332303030303235303030302c322c322c302c302c302c392c302c315d5d2c5b226379222c342c5b3937392e302c313730353439323830303235303030302c322c302c322c302c302c372c302c315d5d2c', '\x90a041ebc30f06009060f026ec0f060090209f621410060000604a4ab61206000000000000c072400000000000a056400000000000a05640000000000000f87f34000000380000003c0000004500000034000000380000003c00000045000000ffffff7fffffff7fffffff7fffffff7f010000000100000000000000020000000300000004000000010000000100000002000000');
INSERT INTO events VALUES
	(1, 'ledger', 1, 'RulesChanged.1', 1798915614443578, 'mod', '\x4d25f8c35693a30de55571eda639fe86a0a47d235fafc6cf30dc96242e0265e4', '{"type":"RulesChanged","rules":{"start":1000,"floor":100,"scale":400,"whole_points":true,"k":[{"from_games":0,"k":40},{"from_games":31,"k":24},{"from_games":101,"k":16}],"inactive_after_days":14,"returning_k":32,"returning_games":5,"draws_move_ratings":false,"tiers":[{"name":"Bronze","from":0},{"name":"Silver","from":800},{"name":"Gold","from":1000},{"name":"Platinum","from":1200},{"name":"Diamond","from":1400},{"name":"Master","from":1600},{"name":"Grandmaster","from":1800},{"name":"Legend","from":2000}],"promotion":"title_match","win_multipliers":[1,0.75,0.5,0.25],"min_gain":1,"min_duration":15,"max_duration":300,"decay_per_day":2,"decay_from":1000,"season_anchor":1000,"season_keep":0.5,"placement_games":10,"composite_weights":[0.6,0.4],"search_range":50,"search_step":50,"search_step_seconds":10,"search_max":300,"rematches_per_hour":3,"countdown_seconds":3},"retroactive":true}'),
	(2, 'ledger', 2, 'RatingImported.1', 1798915614473236, 'mod', '\xc4d5d81413bd3ce3ed5d205e4679c34b6af0de0cbe02a1dbd6671dfe7ecf5d23', '{"type":"RatingImported","player":"ada","kit":"axe","rating":1450.0,"games":40,"season_games":40,"at":"2023-12-01T00:00:00Z"}'),
	(3, 'ledger', 3, 'RatingImported.1', 1798915614473236, 'mod', '\xb6daefa9f4880485b4700c7112e4cd596196c4b0529a4e355d2c3cf47b35982d', '{"type":"RatingImported","player":"Ben","kit":"bow","rating":1199.0,"games":40,"season_games":40,"at":"2023-12-01T00:00:00Z"}'),
	(4, 'ledger', 4, 'MatchFinished.1', 1798915614487303, 'mod', '\xe3c225497093c7f5e45d03b3b9583d4ac93aa005bb926e3940ea61dc87ed47ae', '{"type":"MatchFinished","match_id":"m0","at":"2024-01-01T12:00:00.250000Z","kit":"bow","player_a":"ada","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(5, 'ledger', 5, 'MatchFinished.1', 1798915614487303, 'mod', '\x5a6f9fad648caf5f65d30e8804f419c20dfbb7ab7ab806ce498e680725071235', '{"type":"MatchFinished","match_id":"m1","at":"2024-01-01T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"cy","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(6, 'ledger', 6, 'MatchFinished.1', 1798915614487303, 'mod', '\xecc91e05a2c9538c90f78c394491b969977ece098c860aae986d262c419803d5', '{"type":"MatchFinished","match_id":"m2","at":"2024-01-02T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(7, 'ledger', 7, 'MatchFinished.1', 1798915614487303, 'mod', '\x0ff54ccb9e00f18c995d5e2df6721f6e628707cab799f64ab7edf506caad9d49', '{"type":"MatchFinished","match_id":"m3","at":"2024-01-02T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"李雷","ending":"draw","duration":90.5,"meta":{"server":"eu-1"}}'),
	(8, 'ledger', 8, 'MatchFinished.1', 1798915614487303, 'mod', '\x793a27bb73ca3f3e19d524fc718dd21bb24199e40a17508521101f9193923842', '{"type":"MatchFinished","match_id":"m4","at":"2024-01-03T12:00:00.250000Z","kit":"bow","player_a":"李雷","player_b":"ada","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(9, 'ledger', 9, 'MatchFinished.1', 1798915614487303, 'mod', '\x22cdb2c3329c8667d5ed2390e5617cfbabfaea9706eef53afc6b34aeb4105c1a', '{"type":"MatchFinished","match_id":"m5","at":"2024-01-03T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"cy","ending":"aborted","duration":90.5,"meta":{"server":"eu-1"}}'),
	(10, 'ledger', 10, 'MatchFinished.1', 1798915614487303, 'mod', '\xa4d81fd876f333a23f19ac0b8e15d5a5a3551ca1d6d346a5cf4ce1512580a351', '{"type":"MatchFinished","match_id":"m6","at":"2024-01-04T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"Zoë","ending":"disconnect","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(11, 'ledger', 11, 'MatchFinished.1', 1798915614487303, 'mod', '\xbc44a55f3f5dffd3c0868af78044b593e3afc98c1f02cce261c5f04042380831', '{"type":"MatchFinished","match_id":"m7","at":"2024-01-04T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"李雷","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(12, 'ledger', 12, 'MatchFinished.1', 1798915614487303, 'mod', '\xf60c8d5a315857007a52e83de96d7d74ba1d5a05d27dc5bd3907544d1d6fac65', '{"type":"MatchFinished","match_id":"m8","at":"2024-01-05T12:00:00.250000Z","kit":"bow","player_a":"Zoë","player_b":"ada","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(13, 'ledger', 13, 'MatchFinished.1', 1798915614487303, 'mod', '\xb3dfd821f1cf5e6b169a08c30eb04b3c0e6fc9462c7686de184afcf2e75bb3c9', '{"type":"MatchFinished","match_id":"m9","at":"2024-01-05T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Ben","ending":"timeout","duration":300.0,"damage_a":3.0,"damage_b":9.0,"meta":{"server":"eu-1"}}'),
	(14, 'ledger', 14, 'MatchFinished.1', 1798915614487303, 'mod', '\xded7ac33e4b5e056193de58f8f95faac768aecc89c80828b4f495b2945c24dd5', '{"type":"MatchFinished","match_id":"m10","at":"2024-01-06T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(15, 'ledger', 15, 'MatchFinished.1', 1798915614487303, 'mod', '\x2285a9dd5b33104c8e7a668d192ab4151ae5a85e36e7656b2aa8e764dd07cc19', '{"type":"MatchFinished","match_id":"m11","at":"2024-01-06T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"李雷","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(16, 'ledger', 16, 'MatchFinished.1', 1798915614487303, 'mod', '\x028e00cc0ac68fa85f251b48bc0a9a90cc7a623c0fb4120efe7605076ec27838', '{"type":"MatchFinished","match_id":"m12","at":"2024-01-07T12:00:00.250000Z","kit":"bow","player_a":"cy","player_b":"ada","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(17, 'ledger', 17, 'MatchFinished.1', 1798915614487303, 'mod', '\x44367974f123d5fb769218b5d65be9c1ab485a25281b43c7b60aa4363475d1a7', '{"type":"MatchFinished","match_id":"m13","at":"2024-01-07T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(18, 'ledger', 18, 'MatchFinished.1', 1798915614487303, 'mod', '\x09b884a9140c56d81814c9c489625e50b6dc3bee6fc87e938ad411bcbc497e14', '{"type":"MatchFinished","match_id":"m14","at":"2024-01-08T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"cy","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(19, 'ledger', 19, 'MatchFinished.1', 1798915614487303, 'mod', '\x1bf785867c494ff2b99551c5bd74c3fbc4b610e5cd339251f1870ccd8a32be84', '{"type":"MatchFinished","match_id":"m15","at":"2024-01-08T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"李雷","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(20, 'ledger', 20, 'MatchFinished.1', 1798915614487303, 'mod', '\xb8a71d16e0c2c2b0f00b60191f27ababe0d12f00df9306280dd0abc9b9c578ed', '{"type":"MatchFinished","match_id":"m16","at":"2024-01-09T12:00:00.250000Z","kit":"bow","player_a":"Ben","player_b":"ada","ending":"draw","duration":90.5,"meta":{"server":"eu-1"}}'),
	(21, 'ledger', 21, 'MatchFinished.1', 1798915614487303, 'mod', '\xe4c0f708980b4a803e599e313bc7e3ed3047e4851c548ec22830a7595025835e', '{"type":"MatchFinished","match_id":"m17","at":"2024-01-09T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(22, 'ledger', 22, 'MatchFinished.1', 1798915614487303, 'mod', '\xd2c2f25c303c15edf7a94d53d7ced076720ca339cde7a6f692c20530299c7d98', '{"type":"MatchFinished","match_id":"m18","at":"2024-01-10T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"cy","ending":"aborted","duration":90.5,"meta":{"server":"eu-1"}}'),
	(23, 'ledger', 23, 'MatchFinished.1', 1798915614487303, 'mod', '\xbca21839910f7f239cd7a7a0b247d07327cd7ab62dcbc34c40aeb30db516ac8b', '{"type":"MatchFinished","match_id":"m19","at":"2024-01-10T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Zoë","ending":"disconnect","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(24, 'ledger', 24, 'MatchFinished.1', 1798915614487303, 'mod', '\x0f98eceee1818191adb2957682a42d3a7205861e45db98a44a9af0530bb54f37', '{"type":"MatchFinished","match_id":"m20","at":"2024-01-11T12:00:00.250000Z","kit":"bow","player_a":"ada","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(81, 'ledger', 81, 'MatchReinstated.1', 1798915614512510, 'mod', '\x576a86dcc0918b09f7ca06daf1b3fb25dc868885dfb7c8de2d3c4ab79ce3b396', '{"type":"MatchReinstated","match_id":"m34","reason":"appeal","ban_position":72}'),
	(25, 'ledger', 25, 'MatchFinished.1', 1798915614487303, 'mod', '\xce5b14b05d63b3bc97f89ac1168814883efbfb6addef4ef6d2ac253139c2d1d7', '{"type":"MatchFinished","match_id":"m21","at":"2024-01-11T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"cy","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(26, 'ledger', 26, 'MatchFinished.1', 1798915614487303, 'mod', '\x4283d14c38d8b52f4d271b32313c3040e15f367ea7d373a3b95ebbbae5451730', '{"type":"MatchFinished","match_id":"m22","at":"2024-01-12T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Zoë","ending":"timeout","duration":300.0,"damage_a":3.0,"damage_b":9.0,"meta":{"server":"eu-1"}}'),
	(27, 'ledger', 27, 'MatchFinished.1', 1798915614487303, 'mod', '\xc3c13681db621dcce0e3e291fc44e08eaf59b4b1db936b98ab30b02e961c9620', '{"type":"MatchFinished","match_id":"m23","at":"2024-01-12T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"李雷","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(28, 'ledger', 28, 'MatchFinished.1', 1798915614487303, 'mod', '\xaad6dc57d1586e1162bd0faddc62dcfd1661514c6ced6111ad74f456ddf8897f', '{"type":"MatchFinished","match_id":"m24","at":"2024-01-13T12:00:00.250000Z","kit":"bow","player_a":"李雷","player_b":"ada","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(29, 'ledger', 29, 'MatchFinished.1', 1798915614487303, 'mod', '\xbed4d615e37e447bf747e5d5eda9514b73562278a5b2b813979a063747ca3718', '{"type":"MatchFinished","match_id":"m25","at":"2024-01-13T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"cy","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(30, 'ledger', 30, 'MatchFinished.1', 1798915614487303, 'mod', '\x1101740c36054fc12662c02abe5a57ff506ee41b8e75078c99a0bb83bf7bb930', '{"type":"MatchFinished","match_id":"m26","at":"2024-01-14T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"Zoë","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(31, 'ledger', 31, 'MatchFinished.1', 1798915614487303, 'mod', '\x1d321dde28866f372325ac9b9447a26411df1534b109b584accf6e61fe615830', '{"type":"MatchFinished","match_id":"m27","at":"2024-01-14T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"李雷","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(32, 'ledger', 32, 'MatchFinished.1', 1798915614487303, 'mod', '\xced4d5c45e3aafca07ec4c4ba17ff09c98fa8a8f1a026ae88a4c54765c67f087', '{"type":"MatchFinished","match_id":"m28","at":"2024-01-15T12:00:00.250000Z","kit":"bow","player_a":"Zoë","player_b":"ada","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(33, 'ledger', 33, 'MatchFinished.1', 1798915614487303, 'mod', '\x33deb85c457fb0780cc4e3e186abeaad5167a9f3f9d9f0386b9d1324eb2a0186', '{"type":"MatchFinished","match_id":"m29","at":"2024-01-15T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Ben","ending":"draw","duration":90.5,"meta":{"server":"eu-1"}}'),
	(34, 'ledger', 34, 'MatchFinished.1', 1798915614487303, 'mod', '\xea35c36b16af7888a8d10e3687f3473db048682cb5c934ee3be1732456550f36', '{"type":"MatchFinished","match_id":"m30","at":"2024-01-16T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(35, 'ledger', 35, 'MatchFinished.1', 1798915614487303, 'mod', '\x517138cd109472353ac2caffc5007970fb5beb43d75febdd458e6a6b09cc6d4c', '{"type":"MatchFinished","match_id":"m31","at":"2024-01-16T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"李雷","ending":"aborted","duration":90.5,"meta":{"server":"eu-1"}}'),
	(36, 'ledger', 36, 'MatchFinished.1', 1798915614487303, 'mod', '\x4cc0d2d287ac14888cc03241d721749ccb8c158001f0fc5cfd79b9887b2b9e2a', '{"type":"MatchFinished","match_id":"m32","at":"2024-01-17T12:00:00.250000Z","kit":"bow","player_a":"cy","player_b":"ada","ending":"disconnect","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(37, 'ledger', 37, 'MatchFinished.1', 1798915614487303, 'mod', '\xa5c316b6cb56367b799f14566d9280687ed0aedfe64892c6afed64145f4ca961', '{"type":"MatchFinished","match_id":"m33","at":"2024-01-17T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(38, 'ledger', 38, 'MatchFinished.1', 1798915614487303, 'mod', '\x5e7db58bb7b552a75e9bfdfc88cf66e621171c3718eb6307d6674538ec7f7ea6', '{"type":"MatchFinished","match_id":"m34","at":"2024-01-18T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"cy","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(39, 'ledger', 39, 'MatchFinished.1', 1798915614487303, 'mod', '\x5ee11365e27db8751c28503b787e8df30497ecb5a8f875cfa748cb6030d7a22d', '{"type":"MatchFinished","match_id":"m35","at":"2024-01-18T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"李雷","ending":"timeout","duration":300.0,"damage_a":3.0,"damage_b":9.0,"meta":{"server":"eu-1"}}'),
	(40, 'ledger', 40, 'MatchFinished.1', 1798915614487303, 'mod', '\x6f5d9b6be05412d865fbe346644c53310897645b77a3cda8f46f4fdffb8fe301', '{"type":"MatchFinished","match_id":"m36","at":"2024-01-19T12:00:00.250000Z","kit":"bow","player_a":"Ben","player_b":"ada","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(41, 'ledger', 41, 'MatchFinished.1', 1798915614487303, 'mod', '\x7cafe9dc9f97c2a104e9b8928fd8236f7dc6fcc2e523d9edbfdab2e55bc018b0', '{"type":"MatchFinished","match_id":"m37","at":"2024-01-19T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(42, 'ledger', 42, 'MatchFinished.1', 1798915614487303, 'mod', '\x84ee7ed77714989d75c21c021b05ae27f1e9b3fe036d235f9f11b70ddf3ecc51', '{"type":"MatchFinished","match_id":"m38","at":"2024-01-20T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"cy","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(43, 'ledger', 43, 'MatchFinished.1', 1798915614487303, 'mod', '\x7182a92b562fe7f4107bd2e44fb5706a0421e284e041942f0947251e378faa7d', '{"type":"MatchFinished","match_id":"m39","at":"2024-01-20T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(44, 'ledger', 44, 'MatchFinished.1', 1798915614487303, 'mod', '\x2ce23a913f97e5d28c8d1dd87d7178ddf43ad877c603ca8ac1d8cd88a57670c0', '{"type":"MatchFinished","match_id":"m40","at":"2024-01-21T12:00:00.250000Z","kit":"bow","player_a":"ada","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(45, 'ledger', 45, 'MatchFinished.1', 1798915614487303, 'mod', '\xe3da6429eb8935e5e39e8f6f9778dc0307b2e935d5dd3f05db453f693f2512cc', '{"type":"MatchFinished","match_id":"m41","at":"2024-01-21T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"cy","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(46, 'ledger', 46, 'MatchFinished.1', 1798915614487303, 'mod', '\xcfbc6dd7f80abcc77ca8cbf637fa8fe283c09d8c4e1b10af93cc999f0411f95a', '{"type":"MatchFinished","match_id":"m42","at":"2024-01-22T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Zoë","ending":"draw","duration":90.5,"meta":{"server":"eu-1"}}'),
	(47, 'ledger', 47, 'MatchFinished.1', 1798915614487303, 'mod', '\x3ba4ed9957d505fdc41db45200eedf5291b800ba00af3f15747cc6b16058204a', '{"type":"MatchFinished","match_id":"m43","at":"2024-01-22T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"李雷","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(48, 'ledger', 48, 'MatchFinished.1', 1798915614487303, 'mod', '\x1779e92d0139591a76095ce0da7d4e8097f992c0927585addefe843d10ddf11f', '{"type":"MatchFinished","match_id":"m44","at":"2024-01-23T12:00:00.250000Z","kit":"bow","player_a":"李雷","player_b":"ada","ending":"aborted","duration":90.5,"meta":{"server":"eu-1"}}'),
	(49, 'ledger', 49, 'MatchFinished.1', 1798915614487303, 'mod', '\x8e36d91adbdc1965e713354e35b406cc6d05d9e6f173592e0010583a042c467a', '{"type":"MatchFinished","match_id":"m45","at":"2024-01-23T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"cy","ending":"disconnect","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(50, 'ledger', 50, 'MatchFinished.1', 1798915614487303, 'mod', '\x8437cc939524243aaab5aef239fe3e0d74d4f2060f2af94f7a27101fd5e279c0', '{"type":"MatchFinished","match_id":"m46","at":"2024-01-24T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"Zoë","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(51, 'ledger', 51, 'MatchFinished.1', 1798915614487303, 'mod', '\xb9846c802fb3cb98970fb02e6c09ecbc091cdb278bd721e7d822d49e84ade70c', '{"type":"MatchFinished","match_id":"m47","at":"2024-01-24T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"李雷","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(52, 'ledger', 52, 'MatchFinished.1', 1798915614487303, 'mod', '\xfa1a7e4361fc6737be82f657b3ced703a60c0a53f5e29550921e400d7c4a75bc', '{"type":"MatchFinished","match_id":"m48","at":"2024-01-25T12:00:00.250000Z","kit":"bow","player_a":"Zoë","player_b":"ada","ending":"timeout","duration":300.0,"damage_a":3.0,"damage_b":9.0,"meta":{"server":"eu-1"}}'),
	(53, 'ledger', 53, 'MatchFinished.1', 1798915614487303, 'mod', '\x5504205dfec93ee9a49fd70d7eecfce47f3b221f1ba39a75feea01413204f680', '{"type":"MatchFinished","match_id":"m49","at":"2024-01-25T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(54, 'ledger', 54, 'MatchFinished.1', 1798915614487303, 'mod', '\xf7f3f03f3c5450a4c4715ae19a55ecd7703c40ded8413b54a737954dcf3ed026', '{"type":"MatchFinished","match_id":"m50","at":"2024-01-26T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(55, 'ledger', 55, 'MatchFinished.1', 1798915614487303, 'mod', '\x1aaa6e38b9704c2b7cf6786a5ed5a2763cd900484087e6caa3095625d6859dbb', '{"type":"MatchFinished","match_id":"m51","at":"2024-01-26T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"李雷","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(56, 'ledger', 56, 'MatchFinished.1', 1798915614487303, 'mod', '\xd2c3f770c75df52a0f8f5800c6a6cdd043aae011618120876c4a0177b47448bc', '{"type":"MatchFinished","match_id":"m52","at":"2024-01-27T12:00:00.250000Z","kit":"bow","player_a":"cy","player_b":"ada","ending":"win","winner":"ada","duration":90.5,"meta":{"server":"eu-1"}}'),
	(57, 'ledger', 57, 'MatchFinished.1', 1798915614487303, 'mod', '\x9d8c3d8220191c9088230a9af5a0992f4f821434592caf1eb9d838803d3f8887', '{"type":"MatchFinished","match_id":"m53","at":"2024-01-27T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"Ben","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(58, 'ledger', 58, 'MatchFinished.1', 1798915614487303, 'mod', '\x76f6cbf51219880a5b4ec2fcb9e6db7ba21383f8703713e531ff591d085bfc2e', '{"type":"MatchFinished","match_id":"m54","at":"2024-01-28T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"cy","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(59, 'ledger', 59, 'MatchFinished.1', 1798915614487303, 'mod', '\x84098eb7ec333a599ec6ba58f54e430d8f1029fe26a13ae628e103dee5355cc3', '{"type":"MatchFinished","match_id":"m55","at":"2024-01-28T12:00:00.250000Z","kit":"axe","player_a":"ada","player_b":"李雷","ending":"draw","duration":90.5,"meta":{"server":"eu-1"}}'),
	(60, 'ledger', 60, 'MatchFinished.1', 1798915614487303, 'mod', '\xcfd5d0e0f224818a8f2633b99fb4fd6ef64f03049eece424b2cf7e2101da8c23', '{"type":"MatchFinished","match_id":"m56","at":"2024-01-29T12:00:00.250000Z","kit":"bow","player_a":"Ben","player_b":"ada","ending":"win","winner":"Ben","duration":90.5,"meta":{"server":"eu-1"}}'),
	(61, 'ledger', 61, 'MatchFinished.1', 1798915614487303, 'mod', '\x0740f9740cc7f818e45382e615fe627a25a2b89b511fe7a20fedaf2adccf1468', '{"type":"MatchFinished","match_id":"m57","at":"2024-01-29T12:00:00.250000Z","kit":"axe","player_a":"cy","player_b":"Ben","ending":"aborted","duration":90.5,"meta":{"server":"eu-1"}}'),
	(62, 'ledger', 62, 'MatchFinished.1', 1798915614487303, 'mod', '\xe18f152c571aaa42890d6524fb175aa2d2520f50f2ab5b1f03fd57b8c7e6d154', '{"type":"MatchFinished","match_id":"m58","at":"2024-01-30T12:00:00.250000Z","kit":"axe","player_a":"Zoë","player_b":"cy","ending":"disconnect","winner":"cy","duration":90.5,"meta":{"server":"eu-1"}}'),
	(63, 'ledger', 63, 'MatchFinished.1', 1798915614487303, 'mod', '\xfe33af03e3d14a0eacb5242c17fad6757bdfe59789ce3d20c03dfaee6b0ae589', '{"type":"MatchFinished","match_id":"m59","at":"2024-01-30T12:00:00.250000Z","kit":"axe","player_a":"李雷","player_b":"Zoë","ending":"win","winner":"Zoë","duration":90.5,"meta":{"server":"eu-1"}}'),
	(64, 'ledger', 64, 'MatchVoided.1', 1798915614487303, 'mod', '\x6ec6af52bacfa11634a620228c1937074b09145f76704ea380f962678e7568dd', '{"type":"MatchVoided","event_id":"file-55c887d4a8df3631022e64aa782c7a75","match_id":"m7","reason":"from a file, with no id"}'),
	(65, 'ledger', 65, 'MatchReinstated.1', 1798915614487303, 'mod', '\x2e0802a920716078533eb70cd218d26cf22594a5222405c2997059a9a29a7683', '{"type":"MatchReinstated","event_id":"file-2dfa5199b05377082e88e4b907659242","match_id":"m7","reason":"likewise"}'),
	(66, 'ledger', 66, 'MatchFinished.1', 1798915614487303, 'mod', '\x2eabae75e910edbe25422c9f83cf49f0612915462e225bda2ee70f1893df8a3a', '{"type":"MatchFinished","match_id":"20240301-36b809a98737e622","at":"2024-03-01T00:00:00Z","kit":"axe","player_a":"Zoë","player_b":"李雷","ending":"win","winner":"Zoë"}'),
	(67, 'ledger', 67, 'MatchFinished.1', 1798915614487303, 'mod', '\x0d24ba6aa98f102cbaa411a9d2ea33fdff3a5bda41301b42dfaae54e6b5c4d42', '{"type":"MatchFinished","match_id":"20240301-36b809a98737e622.2","at":"2024-03-01T00:00:00Z","kit":"axe","player_a":"Zoë","player_b":"李雷","ending":"win","winner":"Zoë"}'),
	(68, 'ledger', 68, 'MatchFinished.1', 1798915614487303, 'mod', '\x3202b03fed2add7f576b2fb0f958b4319803c24c2e6877a537a74a276e243d56', '{"type":"MatchFinished","match_id":"20240302-9dd488b9d4fe7653","at":"2024-03-02T18:30:00Z","kit":"axe","player_a":"ada","player_b":"Zoë","ending":"win","winner":"ada"}'),
	(69, 'ledger', 69, 'MatchFinished.1', 1798915614487303, 'mod', '\x2d9ce8fb7577e4be50984bccd00ccd02336098ad1fe4b50381ebcd417cf9a963', '{"type":"MatchFinished","match_id":"20240303-a72ee29b8534633c","at":"2024-03-03T00:00:00Z","kit":"bow","player_a":"李雷","player_b":"ada","ending":"win","winner":"李雷"}'),
	(70, 'ledger', 70, 'MatchCorrected.1', 1798915614495418, 'mod', '\xd69b9c181ad43321862eaed6fc82431ff434431ef910ff5f0afc1079df19c155', '{"type":"MatchCorrected","match_id":"m1","at":"2024-01-01T12:00:00.250000Z","kit":"axe","player_a":"Ben","player_b":"cy","ending":"win","winner":"cy","duration":90.5,"meta":{"server":"eu-1"},"reason":"misreported"}'),
	(71, 'ledger', 71, 'MatchVoided.1', 1798915614500376, 'mod', '\x581b35a5100ae2d8e674b0b4ee7f91ce47407f617d48cfd0dd07b999e4afbe90', '{"type":"MatchVoided","event_id":"a03c4a595d7b4062cf79d8051a575060","match_id":"m2","reason":"lag"}'),
	(72, 'ledger', 72, 'PlayerBanned.1', 1798915614504993, 'mod', '\x3167e7a1fd7f91d12eb3c8455c4e36a18a6d0518290fdcc0599911d6b44e953a', '{"type":"PlayerBanned","event_id":"2d9bf3795398464e6f5253cfdedf35f7","player":"cy","reason":"aura"}'),
	(73, 'ledger', 73, 'MatchVoided.1', 1798915614504993, 'mod', '\x65fc6880e1fb597c2d9de8bf26271e24c3627246084fe3e00b7a8ddf263b0f39', '{"type":"MatchVoided","event_id":"80486ada85ef297999108e0002cd1dc0","match_id":"m27","reason":"aura","ban_position":72}'),
	(74, 'ledger', 74, 'MatchVoided.1', 1798915614504993, 'mod', '\xf36e9e389181ea1a2307cf1c4160e618512d3e10d3088c7568de775f3104b978', '{"type":"MatchVoided","event_id":"6bc6772cb1f8dc0d0a0808e1aa1e12f1","match_id":"m34","reason":"aura","ban_position":72}'),
	(75, 'ledger', 75, 'MatchVoided.1', 1798915614504993, 'mod', '\x7b18a1fc834a15391df18f2b9c0519e3c72ffce775734d63115ebd0ceb3efbf0', '{"type":"MatchVoided","event_id":"3c385b11e4e5b96abd1920d2006ab801","match_id":"m45","reason":"aura","ban_position":72}'),
	(76, 'ledger', 76, 'MatchVoided.1', 1798915614504993, 'mod', '\xf45a3c70378a5c95934297b42109f546a295fe6ebf0066e4b67d431cfcfd24dd', '{"type":"MatchVoided","event_id":"43615e231252928accf7a9e322371fde","match_id":"m47","reason":"aura","ban_position":72}'),
	(77, 'ledger', 77, 'MatchVoided.1', 1798915614504993, 'mod', '\xcd33aa4c1add6e3c1d58380062137e77fec547882629b562579aeaa7881b03a8', '{"type":"MatchVoided","event_id":"d028750055bd9453ea6b59281d4e3bf5","match_id":"m54","reason":"aura","ban_position":72}'),
	(78, 'ledger', 78, 'MatchVoided.1', 1798915614504993, 'mod', '\x6fb01f07708e7bc508794395f0b1ffc75972a537dca23c0bc4bc810729bcbf63', '{"type":"MatchVoided","event_id":"a0b996f9fe189f209b6d4b62b9b94110","match_id":"m58","reason":"aura","ban_position":72}'),
	(79, 'ledger', 79, 'PlayerUnbanned.1', 1798915614512510, 'mod', '\x1d46676bef0b7d3f247e22fc5b1efb966312005798f63691bb26e7e19d104151', '{"type":"PlayerUnbanned","player":"cy","reason":"appeal"}'),
	(80, 'ledger', 80, 'MatchReinstated.1', 1798915614512510, 'mod', '\x061d9fea5ffabf65ff2eb419d45160e9787d5ce6e65e0376d4100186ac60c92d', '{"type":"MatchReinstated","match_id":"m27","reason":"appeal","ban_position":72}'),
	(82, 'ledger', 82, 'MatchReinstated.1', 1798915614512510, 'mod', '\x44dda6cdf16544b37978d582484db883f4f9b8b25d5ce2f4835f8c65854d6eb9', '{"type":"MatchReinstated","match_id":"m45","reason":"appeal","ban_position":72}'),
	(83, 'ledger', 83, 'MatchReinstated.1', 1798915614512510, 'mod', '\x4791a1f7f6f06f98911a7beb3f67a8d80fcf2c409efc421cb10c9fc667d67de2', '{"type":"MatchReinstated","match_id":"m47","reason":"appeal","ban_position":72}'),
	(84, 'ledger', 84, 'MatchReinstated.1', 1798915614512510, 'mod', '\xcd1386db1866abcc57f247139291f440d69b7df8bcf036cdac4fcc4205d24d52', '{"type":"MatchReinstated","match_id":"m54","reason":"appeal","ban_position":72}'),
	(85, 'ledger', 85, 'MatchReinstated.1', 1798915614512510, 'mod', '\x187312a9c0a6626f7d578f1117c0b18efcef6dc32cbb3f4c9eb62b00d8e6fd34', '{"type":"MatchReinstated","match_id":"m58","reason":"appeal","ban_position":72}'),
	(86, 'ledger', 86, 'PlayerBanned.1', 1798915614518123, 'mod', '\x2cd36d03792fc8a41d39946b94f4ad67338b1c03bfc0a2226d5ed78fec51aae4', '{"type":"PlayerBanned","player":"Ben","reason":"abuse"}'),
	(87, 'ledger', 87, 'RatingAdjusted.1', 1798915614520661, 'mod', '\x5d285bd143eb79d06323be75978f3f21e93cca51fd19861f2b393fcd91ac4dae', '{"type":"RatingAdjusted","adjustment_id":"901389b0ca524f45adff09e9e902705d","player":"ada","kit":"axe","delta":9.0,"at":"2024-01-05T00:00:00Z","reason":"x"}'),
	(88, 'ledger', 88, 'EventRetracted.1', 1798915614524761, 'mod', '\xc1485b9538c2b801707c9cde05e03c5513911f75d62242f84be86fb941c54e71', '{"type":"EventRetracted","target_position":87,"reason":"mistake"}'),
	(89, 'ledger', 89, 'RatingAdjusted.1', 1798915614528660, 'mod', '\x709eec53611e9ad4a80852a2f0307f9351b6996f7fcb538ea0d57663a0b50a30', '{"type":"RatingAdjusted","adjustment_id":"ticket-3","player":"Zoë","kit":"axe","delta":-4.0,"at":"2024-01-06T00:00:00Z","reason":"penalty"}'),
	(90, 'ledger', 90, 'SeasonEnded.1', 1798915614532644, 'mod', '\xb0a6b3ba5816fcc31b95fd3b7a9077ccc4125a7d1333d1cf8c5a1ebd741bcda0', '{"type":"SeasonEnded","season":"winter","at":"2024-01-20T00:00:00Z"}'),
	(91, 'ledger', 91, 'RulesChanged.1', 1798915614538196, 'mod', '\x2e6543e699e29fd82e0d5fdb5614b9a44622732f5995046259c32079d1a6a4f1', '{"type":"RulesChanged","rules":{"start":1000,"floor":100,"scale":400,"whole_points":true,"k":24,"inactive_after_days":14,"returning_k":32,"returning_games":5,"draws_move_ratings":false,"tiers":[{"name":"Bronze","from":0},{"name":"Silver","from":800},{"name":"Gold","from":1000},{"name":"Platinum","from":1200},{"name":"Diamond","from":1400},{"name":"Master","from":1600},{"name":"Grandmaster","from":1800},{"name":"Legend","from":2000}],"promotion":"title_match","win_multipliers":[1,0.75,0.5,0.25],"min_gain":1,"min_duration":15,"max_duration":300,"decay_per_day":2,"decay_from":1000,"season_anchor":1000,"season_keep":0.5,"placement_games":2,"composite_weights":[0.6,0.4],"search_range":50,"search_step":50,"search_step_seconds":10,"search_max":300,"rematches_per_hour":3,"countdown_seconds":3},"at":"2024-01-25T00:00:00Z","retroactive":false}'),
	(92, 'ledger', 92, 'DecayTick.1', 1798915614543643, 'mod', '\xb1d0dc7c2f4f4bb4ed68c285472958a9bc1f20cc09cfd826495d8252f5bc7fb1', '{"type":"DecayTick","at":"2024-04-01T00:00:00Z"}');
INSERT INTO ledger_format VALUES
	('1');
INSERT INTO names VALUES
	('ada', 'Ada'),
	('李雷', 'Lǐ Léi');
INSERT INTO openings VALUES
	(83, '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'),
	(48, '\x000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000');
INSERT INTO rosters VALUES
	('axe', 0, 5, '\x6164610042656e006379005a6fc3ab00e69d8ee99bb700'),
	('bow', 0, 5, '\x42656e0061646100e69d8ee99bb7005a6fc3ab00637900');
INSERT INTO seats VALUES
	('李雷', 'axe', 4, 860, 'Silver', 'III', true, 1, 860, 1709251200000000, 22, 1, 18, 3, 10, 0, 3, 1),
	('ada', 'bow', 1, 974, 'Silver', 'I', true, 1, 974, 1709424000000000, 15, 6, 8, 1, 5, 0, 4, 1),
	('李雷', 'bow', 2, 996, 'Silver', 'I', false, 1, 996, 1709424000000000, 3, 1, 2, 0, 1, 0, 4, 1),
	('cy', 'bow', 4, 967, 'Silver', 'I', false, 1, 967, 1706356800250000, 3, 0, 3, 0, 1, 0, 0, 1),
	('ada', 'axe', 0, 1071, 'Gold', 'II', true, 2, 1101, 1709404200000000, 49, 3, 5, 1, 4, 0, 4, 1),
	('Ben', 'axe', 1, 1008, 'Gold', 'III', true, 2, 1108, 1706356800250000, 16, 13, 2, 1, 5, 0, 0, 1),
	('cy', 'axe', 2, 1000, 'Gold', 'III', true, 2, 1013, 1706616000250000, 17, 9, 7, 1, 7, 0, 0, 1),
	('Zoë', 'axe', 3, 1000, 'Gold', 'III', true, 2, 1007, 1709404200000000, 22, 13, 7, 2, 12, 0, 2, 1),
	('Ben', 'bow', 0, 1013, 'Gold', 'III', true, 2, 1109, 1706529600250000, 46, 5, 0, 1, 2, 0, 0, 1),
	('Zoë', 'bow', 3, 1000, 'Gold', 'III', false, 2, 1004, 1706184000250000, 3, 2, 1, 0, 1, 0, 0, 1);
INSERT INTO subjects VALUES
	('r', 1),
	('c', 1),
	('i1701388800000000 3 axeada', 2),
	('i1701388800000000 3 bowBen', 3),
	('mm0', 4),
	('mm1', 5),
	('mm2', 6),
	('mm3', 7),
	('mm4', 8),
	('mm5', 9),
	('mm6', 10),
	('mm7', 11),
	('mm8', 12),
	('mm9', 13),
	('mm10', 14),
	('mm11', 15),
	('mm12', 16),
	('mm13', 17),
	('mm14', 18),
	('mm15', 19),
	('mm16', 20),
	('mm17', 21),
	('mm18', 22),
	('mm19', 23),
	('mm20', 24),
	('mm21', 25),
	('mm22', 26),
	('mm23', 27),
	('mm24', 28),
	('mm25', 29),
	('mm26', 30),
	('mm27', 31),
	('mm28', 32),
	('mm29', 33),
	('mm30', 34),
	('mm31', 35),
	('mm32', 36),
	('mm33', 37),
	('mm34', 38),
	('mm35', 39),
	('mm36', 40),
	('mm37', 41),
	('mm38', 42),
	('mm39', 43),
	('mm40', 44),
	('mm41', 45),
	('mm42', 46),
	('mm43', 47),
	('mm44', 48),
	('mm45', 49),
	('mm46', 50),
	('mm47', 51),
	('mm48', 52),
	('mm49', 53),
	('mm50', 54),
	('mm51', 55),
	('mm52', 56),
	('mm53', 57),
	('mm54', 58),
	('mm55', 59),
	('mm56', 60),
	('mm57', 61),
	('mm58', 62),
	('mm59', 63),
	('mm7', 64),
	('mm7', 65),
	('m20240301-36b809a98737e622', 66),
	('m20240301-36b809a98737e622.2', 67),
	('m20240302-9dd488b9d4fe7653', 68),
	('m20240303-a72ee29b8534633c', 69),
	('efile-55c887d4a8df3631022e64aa782c7a75', 64),
	('efile-2dfa5199b05377082e88e4b907659242', 65),
	('mm1', 70),
	('mm2', 71),
	('ea03c4a595d7b4062cf79d8051a575060', 71),
	('pcy', 72),
	('mm27', 73),
	('mm34', 74),
	('mm45', 75),
	('mm47', 76),
	('mm54', 77),
	('mm58', 78),
	('e2d9bf3795398464e6f5253cfdedf35f7', 72),
	('c', 72),
	('e80486ada85ef297999108e0002cd1dc0', 73),
	('b72', 73),
	('e6bc6772cb1f8dc0d0a0808e1aa1e12f1', 74),
	('b72', 74),
	('e3c385b11e4e5b96abd1920d2006ab801', 75),
	('b72', 75),
	('e43615e231252928accf7a9e322371fde', 76),
	('b72', 76),
	('ed028750055bd9453ea6b59281d4e3bf5', 77),
	('b72', 77),
	('ea0b996f9fe189f209b6d4b62b9b94110', 78),
	('b72', 78),
	('pcy', 79),
	('mm27', 80),
	('mm34', 81),
	('mm45', 82),
	('mm47', 83),
	('mm54', 84),
	('mm58', 85),
	('c', 79),
	('pBen', 86),
	('c', 86),
	('a901389b0ca524f45adff09e9e902705d', 87),
	('x87', 88),
	('c', 88),
	('aticket-3', 89),
	('swinter', 90),
	('c', 90),
	('r', 91),
	('c', 91),
	('t1711929600000000', 92),
	('c', 92);
INSERT INTO tokens VALUES
	('eu-1', '62c2d47d21f496d176884a869020d9236d84254b44fc42b0a554117d242a6950', 'ingest', 1798915614547897, NULL),
	('old', 'd6aea06f8163a844d92db7f6ab3161f099a8fcb027ec20d5f0a8fc10eafbe23e', 'ingest', 1798915614548815, 1798915614549679);
INSERT INTO tracking VALUES
	('tables.2', 92);
ALTER TABLE ONLY board_counts
    ADD CONSTRAINT board_counts_pkey PRIMARY KEY (board, points);
ALTER TABLE ONLY boards
    ADD CONSTRAINT boards_pkey PRIMARY KEY (player, board);
ALTER TABLE ONLY chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (last_born);
ALTER TABLE ONLY events
    ADD CONSTRAINT events_pkey PRIMARY KEY ("position");
ALTER TABLE ONLY ledger_format
    ADD CONSTRAINT ledger_format_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY names
    ADD CONSTRAINT names_pkey PRIMARY KEY (player);
ALTER TABLE ONLY openings
    ADD CONSTRAINT openings_pkey PRIMARY KEY (last_born);
ALTER TABLE ONLY rosters
    ADD CONSTRAINT rosters_pkey PRIMARY KEY (kit, first_slot);
ALTER TABLE ONLY seats
    ADD CONSTRAINT seats_pkey PRIMARY KEY (player, kit);
ALTER TABLE ONLY subjects
    ADD CONSTRAINT subjects_pkey PRIMARY KEY (subject, "position");
ALTER TABLE ONLY tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (name);
ALTER TABLE ONLY tracking
    ADD CONSTRAINT tracking_pkey PRIMARY KEY (application_name);
CREATE INDEX boards_in_order ON boards USING btree (board, score DESC, player);
CREATE INDEX chunks_in_order ON chunks USING btree (kit, last_us, last_origin, last_born);
CREATE UNIQUE INDEX events_by_stream ON events USING btree (originator_id, originator_version) WHERE (originator_id <> 'ledger'::text);
CREATE INDEX seats_by_level ON seats USING btree (kit, level, last_played_us) WHERE (level IS NOT NULL);
CREATE TRIGGER events_append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON events FOR EACH STATEMENT EXECUTE FUNCTION refuse_log_change();
