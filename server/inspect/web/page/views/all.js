// The views, in the order of the page's menu. Those of a key are named as INSPECT names layouts.

import arena from "./arena.js";
import bloom from "./bloom.js";
import child from "./child.js";
import cluster from "./cluster.js";
import dict from "./dict.js";
import hotkeys from "./hotkeys.js";
import intset from "./intset.js";
import keyspace from "./keyspace.js";
import pool from "./pool.js";
import quicklist from "./quicklist.js";
import replication from "./replication.js";
import skiplist from "./skiplist.js";
import stream from "./stream.js";
import string from "./string.js";
import ziplist from "./ziplist.js";

export default {
  skiplist, dict, ziplist, intset, quicklist, stream, string, bloom,
  keyspace, pool, arena, hotkeys, child, replication, cluster,
};
