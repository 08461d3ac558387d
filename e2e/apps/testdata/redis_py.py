"""redis-py at work, over RESP2 and RESP3. It parses most replies, so a wrong shape is an exception."""

import sys
import threading
import time

import redis
from redis.cache import CacheConfig

PORT = int(sys.argv[1])


def transactions_and_locks(r):
    def add_one(pipe):
        count = int(pipe.get("count") or 0)
        pipe.multi()
        pipe.set("count", count + 1)

    def worker():
        for _ in range(50):
            r.transaction(add_one, "count")
            with r.lock("lock", timeout=10, sleep=0.001) as lock:
                lock.extend(1)
                r.set("locked", int(r.get("locked") or 0) + 1)

    threads = [threading.Thread(target=worker) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert r.mget("count", "locked") == ["200", "200"]


def messages(r):
    with r.pubsub() as sub:
        sub.subscribe("news")
        assert sub.get_message(timeout=5)["type"] == "subscribe"
        assert r.publish("news", "rain") == 1
        assert sub.get_message(timeout=5)["data"] == "rain"
    threading.Timer(0.05, r.rpush, ["jobs", "one"]).start()
    assert list(r.blpop("jobs", 5)) == ["jobs", "one"]
    assert r.bzpopmin("nothing", 0.01) is None

    r.xgroup_create("log", "readers", mkstream=True)
    ids = [r.xadd("log", {"n": n}) for n in range(3)]
    r.xreadgroup("readers", "a", {"log": ">"}, count=2)
    assert [p["message_id"] for p in r.xpending_range("log", "readers", "-", "+", 9)] == ids[:2]
    assert r.xinfo_groups("log")[0]["lag"] == 1
    assert r.xinfo_stream("log")["last-entry"] == (ids[2], {"n": "2"})


def other_types(r):
    r.geoadd("towns", [-0.1276, 51.5072, "London", 2.3522, 48.8566, "Paris"])
    assert round(r.geodist("towns", "London", "Paris", "km")) == 344
    assert r.geosearch("towns", member="Paris", radius=100, unit="km", withdist=True) == [["Paris", 0.0]]
    assert r.bitfield("bits").overflow("SAT").incrby("u4", 0, 99).get("u8", 0).execute() == [15, 240]
    r.pfadd("seen", *range(10_000))
    assert abs(r.pfcount("seen") - 10_000) < 200
    r.hset("cart", mapping={"a": 1, "b": 2})
    assert r.hexpire("cart", 100, "a", "c") == [1, -2]
    r.rpush("numbers", 3, 1, 2)
    assert r.sort("numbers", desc=True) == ["3", "2", "1"]


def operating(r):
    assert r.info("all")["cmdstat_exec"]["calls"] >= 200
    assert r.client_info()["lib-name"].startswith("redis-py")
    assert r.command()["set"]["first_key_pos"] == 1
    assert r.acl_setuser("reader", enabled=True, nopass=True, commands=["+get"], keys=["c*"])
    assert r.acl_getuser("reader")["keys"] == ["~c*"]
    r.config_set("slowlog-log-slower-than", 0)
    assert "slowlog" in str(r.slowlog_get(1)[0]["command"]).lower()
    assert r.memory_stats()["keys.count"] == r.dbsize()
    with r.monitor() as monitor:
        r.echo("seen")
        while monitor.next_command()["command"] != "ECHO seen":
            pass


def caching(r):
    cached = redis.Redis("127.0.0.1", PORT, protocol=3, cache_config=CacheConfig(), decode_responses=True)
    r.set("price", "10")
    assert cached.get("price") == cached.get("price") == "10"
    r.set("price", "11")
    time.sleep(0.1)
    assert cached.get("price") == "11"


for protocol in 2, 3:
    with redis.Redis("127.0.0.1", PORT, protocol=protocol, db=0, decode_responses=True) as client:
        for test in transactions_and_locks, messages, other_types, operating, caching:
            test(client)
        client.flushall()
print("ok")
