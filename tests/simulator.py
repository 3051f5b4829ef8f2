"""Drives real ledgers through random histories and injected faults, and holds them to the naive model.

python -m tests.simulator --histories 10000       a soak
python -m tests.simulator --first 4711 --histories 1 --postgres       one seed again
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import cache, partial
from itertools import count, permutations
from pathlib import Path
from random import Random
from statistics import mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pytest import approx

from rating_ledger import BadInput, Ledger, Rules, StoreError, parse_event
from rating_ledger.adapters import engines
from rating_ledger.adapters.database.sql import Session
from rating_ledger.projections.tape.sizes import Sizes
from tests.histories import START, History, random_rules
from tests.model import Model, kind, renamed, rules_of, verdict
from tests.postgres import fresh_schema, running_postgres
from tests.support import Follower, as_json, assert_agrees, between_turns, board_of, sql, using_engine

_SEND = Session.send
CORRECTIONS = ("MatchVoided", "MatchReinstated", "MatchCorrected", "EventRetracted", "RulesChanged", "PlayersMerged")


@contextmanager
def failing_at(number):
    """Fail the `number`th statement. A COMMIT counts twice: it fails first before, then after it is done."""
    calls, fired = count(1), []

    def send(session, sql, parameters=None):
        def maybe_fail(stage):
            if sql != "ROLLBACK" and next(calls) == number:
                fired.append(stage)
                raise session.dialect.loaded_dbapi.OperationalError("injected fault")

        maybe_fail("before")
        rows = _SEND(session, sql, parameters)
        if sql == "COMMIT":
            maybe_fail("after")
        return rows

    with patch.object(Session, "send", send):
        yield fired


class Simulation:
    def __init__(self, seed, target, folder):
        self.random = random = Random(seed)
        self.target, self.folder, self.history = target, Path(folder), History(random)
        self.sizes = Sizes(
            *(random.choice(each) for each in ([1, 2, 5], [1, 2, 4], [1, 2, 5], [2, 50, 50], [1, 3], [2, 9]))
        )
        self.sizes = self.sizes._replace(
            run_events=random.choice([3, 1000]),
            long_job_rows=random.choice([0, 10**6, 10**6]),
            long_job_standings=random.choice([0, 3, 1000]),
            rows_in_a_turn=random.choice([8, 1000]),
            snapshot_bytes=[0, 500, 10**6][seed % 3],
        )
        self.followers = [Follower(None), Follower("tier")]
        self.log = [{"type": "RulesChanged", "rules": random_rules(random), "retroactive": True}]
        self.handles = [Ledger.open(target, rules=Rules.parse(self.log[0]["rules"]), sizes=self.sizes), self.open()]

    def open(self):
        return Ledger.open(self.target, sizes=self.sizes)

    @property
    def ledger(self):
        return self.random.choice(self.handles)

    def run(self, steps):
        actions = {self.append: 14, self.append_each: 3, self.import_file: 2, self.void: 2, self.reopen: 1}
        actions |= {
            self.forget: 0.4,
            self.rebuild: 0.3,
            self.long_job_among_others: 2.5,
            self.append_through_faults: 0.7,
            self.import_through_a_fault: 0.7,
        }
        try:
            for _ in range(steps):
                with using_engine(engines.compiled() if self.random.random() < 0.3 else engines.UNCOMPILED):
                    self.random.choices(list(actions), list(actions.values()))[0]()
                    self.check()
            assert (report := self.ledger.verify()).ok, report.problem
        finally:
            for handle in self.handles:
                handle.close()

    def plan(self, size):
        """Some events, what should become of each, and the log after them."""
        log, events, verdicts = list(self.log), [], []
        for _ in range(size):
            events.append(self.history.next(log))
            verdicts.append(verdict(log, events[-1]))
            log += events[-1:] * (verdicts[-1] == "new")
        return events, verdicts, log

    def append(self):
        events, verdicts, log = self.plan(self.random.choice([1, 1, 1, 3]))
        try:
            receipts = self.ledger.append_many(map(parse_event, events))
        except BadInput:
            assert "refused" in verdicts
        else:
            self.acknowledge(events, verdicts, log, receipts)

    def append_each(self):
        events, verdicts, log = self.plan(self.random.randint(2, 8))
        self.acknowledge(events, verdicts, log, self.ledger.append_each((parse_event(e), "server") for e in events))

    def acknowledge(self, events, verdicts, log, answers):
        said = ["refused" if isinstance(a, BadInput) else "duplicate" if a.duplicate else "new" for a in answers]
        assert said == verdicts, events
        self.log, results = log, Model(log).results
        for event, outcome, receipt in zip(events, verdicts, answers, strict=True):
            if kind(event) == "MatchFinished" and outcome != "refused":
                assert log[receipt.position - 1] == event
                assert receipt.rated == (event["match_id"] in results)
                assert_result(receipt.players, results.get(event["match_id"], {}))

    def append_through_faults(self):
        events, verdicts, log = self.plan(1)
        number = 0
        while number := number + self.random.randint(1, 1 + number // 8):  # A long job has hundreds of statements.
            with failing_at(number) as fired:
                try:
                    answers = self.ledger.append_each([(parse_event(events[0]), "server")])
                except StoreError:
                    assert fired
            if not fired:
                return self.acknowledge(events, verdicts, log, answers)
            # Only a commit that went through may leave a trace, and then a retry must find it.
            if self.ledger.position > len(self.log):
                assert fired == ["after"] or self.is_stored_by_a_long_job(len(log))
                verdicts, self.log = ["duplicate"], log
            assert self.ledger.position == len(self.log)
        raise AssertionError

    def is_stored_by_a_long_job(self, position):
        """Such a job has more to do after its commit."""
        return sql(
            self.target,
            f"SELECT 1 FROM tracking WHERE application_name LIKE 'ledger.edition.%' AND notification_id = {position}",
        )

    def long_job_among_others(self):
        """Between the job's turns, another handle reads the old state and writes. The job may then meet a fault."""
        random, kit = self.random, self.random.choice(self.history.kits)
        while kind(event := self.history.next(self.log)) == "MatchFinished":
            pass

        def meanwhile():
            if random.random() < 0.3 and self.ledger.position == len(self.log) < most_events:
                with patch.object(self, "handles", [plain]), failing_at(0):
                    self.append()
                    self.check_present(Model(self.log))

        def events_of_a_void():
            model = Model(self.log)
            chosen = [name for name, (_, facts) in model.matches.items() if facts["kit"] == kit]
            return [{"type": "MatchVoided", "match_id": m, "reason": "all"} for m in chosen if m not in model.voided]

        job, events_of_job = random.choice(
            [
                (Ledger.rebuild, list),
                (lambda ledger: ledger.void(kit=kit, reason="all"), events_of_a_void),
                *[
                    (
                        lambda ledger: ledger.append(parse_event(event)),
                        lambda: [event] * (verdict(self.log, event) == "new"),
                    )
                ]
                * 3,
            ]
        )
        most_events, eager = len(self.log) + 8, self.sizes._replace(long_job_rows=0, few_edits=1)
        with (
            Ledger.open(self.target, sizes=eager) as ledger,
            Ledger.open(self.target, sizes=self.sizes._replace(long_job_rows=10**6, long_job_standings=1000)) as plain,
        ):
            with between_turns(meanwhile), failing_at(random.randint(1, 600)) as fired:
                try:
                    job(ledger)
                except BadInput:
                    assert not events_of_job()
                except StoreError:
                    assert fired
            if not fired or ledger.position > len(self.log):
                self.log += events_of_job()

    def file_of_new_events(self):
        log, lines = list(self.log), []
        for _ in range(self.random.randint(2, 12)):
            event = self.history.next(log)
            if kind(event).endswith(("Voided", "Reinstated", "Corrected", "anned", "Changed")):
                event = event | {"event_id": f"line-{self.history.name('')}"}
            if verdict(log, event) == "new":
                log.append(event)
                lines.append(json.dumps(event) + "\n")
        (path := self.folder / "events.jsonl").write_text("".join(lines))
        return path, log

    def import_file(self):
        path, log = self.file_of_new_events()
        preview = self.ledger.import_files(path, dry_run=True)
        assert board_of(preview.top_ten) == Model(log).board()[:10]
        assert self.ledger.import_files(path).appended == preview.appended == len(log) - len(self.log)
        assert self.ledger.import_files(path).appended == 0
        self.log = log

    def import_through_a_fault(self):
        path, log = self.file_of_new_events()
        with failing_at(self.random.randint(1, 120)) as fired:
            try:
                self.ledger.import_files(path)
            except StoreError:
                assert fired
        self.log = log[: self.ledger.position]
        self.check()
        self.ledger.import_files(path)
        self.log = log

    def void(self):
        before = Model(self.log)
        if candidates := sorted(before.matches.keys() - before.voided):
            chosen = self.random.sample(candidates, min(len(candidates), self.random.randint(1, 3)))
            preview = self.ledger.void(*chosen, reason="ruling", dry_run=True)
            assert self.ledger.void(*chosen, reason="ruling", previewed_at=preview.position).changes == preview.changes
            assert self.ledger.void(*chosen, reason="ruling").changes == preview.changes
            self.log += [{"type": "MatchVoided", "match_id": name, "reason": "ruling"} for name in chosen]
            old, new = ({k: s["rating"] for k, s in m.standings().items()} for m in (before, Model(self.log)))
            listed = {(change.player, change.kit): (change.before, change.after) for change in preview.changes}
            for key in old.keys() | new.keys() | listed.keys():
                assert listed.get(key, (old.get(key), old.get(key))) == approx((old.get(key), new.get(key)), abs=1e-6)

    def forget(self):
        """Through a fault, and then for good. Reasons are taken as they come, since no rule reads them."""
        model, players = Model(self.log), self.history.players
        if not (known := sorted({player for player, _ in model.players} & set(players) - {"0"})):
            return
        chosen, kept = self.random.choice(known), self.ledger.checkpoint()
        ids = [chosen, *(player for player in model.merged if model.account(player) == chosen)]
        with failing_at(self.random.randint(1, 150)) as fired:
            try:
                self.ledger.forget(chosen)
            except StoreError:
                assert fired
        if self.ledger.position == len(self.log):
            self.check()
        self.ledger.forget(chosen)
        *stored, record = (as_json(each.event) for each in self.ledger.events(limit=10_000))
        for stand_ins in (dict(zip(ids, order, strict=True)) for order in permutations(record["stand_ins"])):
            reasons = ({"reason": event["reason"]} if "reason" in event else {} for event in stored)
            log = [event | reason for event, reason in zip(renamed(self.log, stand_ins), reasons, strict=True)]
            if all(kind(a) == "RulesChanged" or as_json(parse_event(a)) == b for a, b in zip(log, stored, strict=True)):
                break
        self.log, self.history.players = [*log, record], [f"{p}'" if p in ids else p for p in players]
        self.history.newcomer += "'" * (self.history.newcomer in ids)
        assert (report := self.ledger.verify(kept)).ok, report.problem
        for follower in self.followers:
            follower.start_again(self.ledger)

    def reopen(self):
        self.handles.pop(0).close()
        self.handles.append(self.open())

    def rebuild(self):
        with failing_at(self.random.randint(1, 80)) as fired:
            try:
                self.ledger.rebuild()
            except StoreError:
                assert fired

    def check(self):
        model, random = Model(self.log), self.random
        stored = self.ledger.events(limit=10_000)
        assert [(r.position, r.event) for r in stored] == list(enumerate(map(parse_event, self.log), 1))
        self.check_present(model)
        checks = [self.check_clocks, self.check_statement, self.check_explanation, self.check_season]
        random.choice([*checks, self.check_whatif, self.check_prediction])(model)

    def check_present(self, model):
        assert_agrees(self.ledger, model, self.random.choice(self.history.kits))
        for follower in self.followers:
            if self.random.random() < 0.4:
                follower.pull(
                    self.ledger, self.random.randint(1, 6), pages=self.random.choice([1, 2, 1000]), model=model
                )

    def clocks(self):
        random, span = self.random, (self.history.now - START) // timedelta(hours=1)
        at = random.choice([None, START + timedelta(hours=random.randint(0, span + 400))])
        return {"at": at, "known_at": random.choice([len(self.log), random.randint(1, len(self.log))])}

    def check_clocks(self, _):
        clocks, rules = self.clocks(), self.random.choice([None, random_rules(self.random)])
        world = self.ledger.replay(rules and Rules.parse(rules), **clocks)
        assert_agrees(world, Model(self.log[: clocks["known_at"]], clocks["at"], rules))

    def check_statement(self, _):
        clocks = self.clocks()
        standings = Model(self.log[: clocks["known_at"]], clocks["at"]).standings()
        if standings:
            player, kit = key = self.random.choice(sorted(standings))
            then = self.random.randint(1, clocks["known_at"])
            statement = self.ledger.statement(player, kit, since=then, **clocks)
            rating = statement.start
            for line in statement.lines:
                assert line.rating == approx(rating := rating + line.delta, abs=1e-6)
            assert statement.rating == approx(rating) == approx(standings[key]["rating"], abs=1e-6)
            if shown := Model(self.log[:then]).standings().get(key):
                assert statement.since.shown_then == approx(shown["rating"], abs=1e-6)
            self.check_causes(statement, then, clocks["known_at"])

    def check_causes(self, statement, then, now):
        """Each correction did what the model says that it did when it was recorded, and together they miss nothing."""

        @cache
        def rating_at(position):
            model = Model(self.log[:position])
            return model.standings().get(
                (statement.player, statement.kit), {"rating": rules_of(model.rules, statement.kit)["start"]}
            )["rating"]

        corrections = [p for p in range(then + 1, now + 1) if kind(self.log[p - 1]) in CORRECTIONS]
        expected = {position: rating_at(position) - rating_at(position - 1) for position in corrections}
        named = {c.record.position: c.delta for c in statement.since.causes if c.record.event.type != "RatingAdjusted"}
        assert named == approx({position: expected[position] for position in named}, abs=1e-6)
        assert sum(named.values()) == approx(sum(expected.values()), abs=1e-5)

    def check_explanation(self, model):
        if model.matches:
            match_id = self.random.choice(sorted(model.matches))
            explanation, first = self.ledger.explain(match_id), Model(self.log[: model.matches[match_id][0]])
            assert_result(explanation.now.players, model.results.get(match_id, {}))
            assert_result(explanation.first.players, first.results.get(match_id, {}))

    def check_whatif(self, model):
        rules = random_rules(self.random)
        other, result = Model(self.log, rules=rules), self.ledger.whatif(Rules.parse(rules))
        common = model.losses.keys() & other.losses.keys()
        for summary, losses in ((result.current, model.losses), (result.candidates[0], other.losses)):
            quality, expected = summary.quality, [mean(each) for each in zip(*map(losses.get, common), strict=True)]
            assert quality.matches == len(common)
            assert [quality.log_loss, quality.brier] == (
                approx(expected, rel=1e-3, abs=1e-6) if common else [None, None]
            )

    def check_prediction(self, model):
        """What it says that a side would win or lose is what the model gives that side for doing so."""
        kit, at = (
            self.random.choice(self.history.kits),
            self.history.now + timedelta(hours=self.random.choice([0, 400])),
        )
        sides = [side["players"] for side in self.history.sides("win")]
        players = [player for side in sides for player in side]
        if len(set(map(model.account, players))) < len(players):
            return
        prediction = self.ledger.predict(sides, kit, at=at)
        has_won = self.random.random() < 0.5
        order = sorted(range(len(sides)), key=lambda n: ((n > 0) == has_won, -prediction.sides[n].strength))
        line_up = [{"players": players, "place": order.index(n)} for n, players in enumerate(sides)]
        results = Model([*self.log, {"match_id": "?", "at": at.isoformat(), "kit": kit, "sides": line_up}]).results["?"]
        for stake in prediction.sides[0].players:
            assert (stake.rating, stake.rating + (stake.win if has_won else stake.loss)) == approx(
                results[stake.player], abs=1e-6
            )

    def check_season(self, model):
        assert [season.season for season in self.ledger.seasons()] == list(model.seasons)
        for season in self.ledger.seasons()[-1:]:
            table = self.ledger.season(season.season)
            assert board_of(table.corrected) == model.seasons[season.season]
            assert board_of(table.awarded) == Model(self.log[: season.position]).seasons[season.season]


def assert_result(players, expected):
    assert {p.player: approx((p.before, p.after), abs=1e-6) for p in players} == expected


def simulate(seed, steps, postgres=None):
    with TemporaryDirectory() as folder, ExitStack() as stack:
        target = stack.enter_context(fresh_schema(postgres)) if postgres else f"{folder}/ledger.db"
        try:
            Simulation(seed, target, folder).run(steps)
        except Exception as error:
            error.add_note(f"Replay it: python -m tests.simulator --first {seed} --histories 1 --steps {steps}")
            raise


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("first", 0), ("histories", 1000), ("steps", 30), ("processes", os.cpu_count())):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(running_postgres()).url if options.postgres else None
        pool = stack.enter_context(ProcessPoolExecutor(options.processes))
        stack.callback(pool.shutdown, cancel_futures=True)
        seeds = range(options.first, options.first + options.histories)
        for done, _ in enumerate(pool.map(partial(simulate, steps=options.steps, postgres=url), seeds), 1):
            if done % 500 == 0 or done == len(seeds):
                print(f"{done} histories agree with the model", flush=True)


if __name__ == "__main__":
    main()
