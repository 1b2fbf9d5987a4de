-- What the scripts here compute, for DuckDB.

-- j1
select facts.*, y.id4, v2 from facts join small y using (id1);

-- j2
select facts.*, y.id1, y.id4, y.id5, v2 from facts join medium y using (id2);

-- j3
select facts.*, coalesce(y.id1, -1), coalesce(y.id4, ''), coalesce(y.id5, ''), v2
from facts left join medium y using (id2);

-- j4
select facts.*, y.id1, y.id2, y.id4, v2 from facts join medium y using (id5);

-- j5
select facts.*, y.id1, y.id2, y.id4, y.id5, y.id6, v2 from facts join big y using (id3);
