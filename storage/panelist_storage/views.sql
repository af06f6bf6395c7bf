-- Views for Datasette and plain SQL. They restate the bot's read path, and tests hold the two together:
-- nothing sealed or removed, no unrevealed author, and no order of arrival.

create view _turn as
select t.*,
       t.anonymous and (not s.revealed or t.author_name = 'Anonymous') as nameless,
       iif(t.source is null,
           (select w.text from wording w where w.session = t.session and w.turn = t.number
            order by w.version desc),
           char(64976) || 'text:' || t.source_turn || '@' || t.source || char(64977)) as wording
from turn t join session s on s.id = t.session;

create view _quotable as
select t.*,
       t.nameless and (instr(t.wording, t.author_name) or ' ' || lower(t.wording) || ' ' glob
           '*[^a-z0-9]' || lower(substr(t.author_name, 1, instr(t.author_name || ' ', ' ') - 1)) || '[^a-z0-9]*'
       ) as signed,
       case when t.removed then '[removed]'
            when t.audience = 'sealed' then '[sealed]' end as cover,
       case when t.nameless or t.audience = 'sealed' then 'Anonymous'
            else (select group_concat(name, ', ') from (
                select distinct m.author_name as name
                from (select t.number as value union all select value from json_each(t.merged)) n
                cross join turn m on m.session = t.session and m.number = n.value
            )) end as authors
from _turn t;

-- A reference is U+FDD0, "text", "gist" or "by", a turn's number, perhaps two offsets, and U+FDD1.
-- Only here, it may go on with @SESSION:TURN: for each turn that it was found through, the nearest first, which
-- names its session. One that leads round in a circle, or would grow too large, reads as nothing.
create view _readable as
select t.*, coalesce(t.cover, (
    with recursive resolving (text, reference, round) as (
        select iif(t.signed, '[withheld until the reveal]', t.wording),
               null, 0
        union all
        select text, substr(text, instr(text, char(64976)), instr(text, char(64977)) - instr(text, char(64976)) + 1),
               round + 1
        from resolving where reference is null and instr(text, char(64976)) and round < 10000
                         and length(text) < 2000000
        union all
        select replace(r.text, r.reference, coalesce((
            select replace(case
                when json_extract(p.value, '$[0][0]') = 'by' then q.authors
                when q.cover is not null then q.cover
                when instr(r.reference, '@' || q.session || ':' || q.number || ':')
                  or length(replace(r.text, r.reference, r.reference || '.')) - length(r.text) > 2000000 / length(q.wording)
                    then ''
                when q.signed then '[withheld until the reveal]'
                when json_extract(p.value, '$[0][2]') is not null and q.source is null
                    then substr(q.wording, json_extract(p.value, '$[0][2]') + 1, json_extract(p.value, '$[0][3]') - json_extract(p.value, '$[0][2]'))
                when json_extract(p.value, '$[0][0]') = 'gist' and length(q.wording) > 90 and not instr(q.wording, char(64976))
                    then replace(substr(q.wording, 1, 89), char(10), ' ') || '…'
                else q.wording end, char(64977),
                '@' || q.session || ':' || q.number || ':' || iif(instr(r.reference, '@'), substr(r.reference, instr(r.reference, '@')), char(64977)))
            from (select '[["' || replace(replace(trim(r.reference, char(64976, 64977)), ':', '","'), '@', '"],["') || '"]]' as value) p
            cross join _quotable q on q.session = coalesce(json_extract(p.value, '$[1][0]'), t.session)
                                  and q.number = cast(json_extract(p.value, '$[0][1]') as integer)
        ), '')), null, round + 1
        from resolving r where reference is not null
    )
    select text from resolving order by round desc limit 1
)) as text
from _quotable t;

create view _secretive as
select s.id as session from session s where exists (
    select 1 from _turn t where t.session = s.id and (t.nameless or (t.audience = 'sealed' and not t.removed))
);

create view sessions as
select s.id, s.method,
       (select text from _readable where session = s.id and number = 0) as topic,
       s.status, datetime(s.created, 'unixepoch') as started, datetime(s.ended, 'unixepoch') as ended,
       s.host_name as host, s.platform, s.space, s.channel, s.url, s.parent, json_extract(s.setup, '$.model') as model,
       (select text from _readable where session = s.id and kind = 'result' and not removed and audience != 'sealed'
        order by number desc) as result,
       (select text from _readable where session = s.id and kind = 'decision' and key = '' and not removed
        order by number desc) as decision,
       (select count(*) from call where session = s.id) as calls,
       (select cast(total(input_tokens + output_tokens) as integer) from call where session = s.id) as tokens,
       (select iif(count(cost) = count(*), total(cost), null) from call where session = s.id) as cost
from session s order by s.created desc;

create view turns as
select t.session, t.position as id, t.phase, t.kind, t.label,
       iif(t.nameless, 'Anonymous', t.author_name) as speaker,
       iif(t.nameless, 'anonymous', t.author_kind) as speaker_kind,
       t.authors, t.text, t.audience = 'room' as posted,
       (select position from turn where session = t.session and number = t.about) as about,
       (select json_group_array(p.position) from json_each(t.parents) n
        cross join turn p on p.session = t.session and p.number = n.value and p.position is not null) as parents,
       iif(t.nameless, null, datetime(t.created, 'unixepoch')) as created
from _readable t
where t.position is not null and not t.removed and t.audience != 'sealed' and t.source is null
  and not (t.kind = 'ballot' and exists (select 1 from _secretive where session = t.session))
order by t.session, t.position;

create view votes as
select t.session, t.position as vote, json_extract(t.data, '$.question') as question,
       json_extract(e.value, '$.id') as turn, json_extract(e.value, '$.label') as label,
       json_extract(e.value, '$.people') as people, json_extract(e.value, '$.panel') as panel, json_extract(e.value, '$.winner') as winner,
       iif(t.session in (select session from _secretive where session = t.session), null, (
           select group_concat(b.voter_name, ', ') from ballot b, json_each(b.picks) pick
           where b.session = t.session and b.vote = t.key and pick.value = coalesce(
               (select number from turn where session = t.session and position = json_extract(e.value, '$.id')), e.key)
       )) as voters
from turn t, json_each(t.data, '$.entries') e
where t.kind = 'tally' and not t.removed;

create view ideas as
select i.session, i.id, i.label, i.text, i.authors, i.parents, i.posted,
       (select people from votes where session = i.session and turn = i.id order by vote desc) as people_votes,
       (select panel from votes where session = i.session and turn = i.id order by vote desc) as panel_votes,
       (select text from _readable where session = i.session and number = 0) as topic, i.created
from turns i where i.kind = 'idea';

-- Once a copy has been taken out of a turn, no earlier wording of it may be read.
create view _blacked_out as
select w.* from wording w where w.version and instr(w.text, char(9608))
    and not exists (select 1 from wording where session = w.session and turn = w.turn and version > w.version);

create view _piece as
select p.session, p.number, p.text || case
           when p.turn is null then ''
           when (select removed from turn where session = p.session and number = p.turn) then '[removed]'
           when (select source from turn where session = p.session and number = p.turn) is not null
               then (select iif(text = '[removed]', text, substr(text, p.start + 1, coalesce(p.stop - p.start, length(text))))
                     from _readable where session = p.session and number = p.turn)
           else (select substr(w.text, coalesce(p.start, 0) + 1, coalesce(p.stop, length(w.text)) - coalesce(p.start, 0))
                 from wording w where w.session = p.session and w.turn = p.turn
                 and w.version = coalesce((select version from _blacked_out where session = p.session and turn = p.turn), p.version))
       end as text
from piece p;

-- A call lists its pieces as "0-12,15", which is read here as [[0,12],[15]].
create view calls as
select c.session, c.number, c.key, c.phase, c.persona, c.provider, c.model,
       (select group_concat(text, '') from (
           select p.text from json_each('[[' || replace(replace(c.system, ',', '],['), '-', ',') || ']]') run
           cross join _piece p on p.session = c.session and p.number between json_extract(run.value, '$[0]') and json_extract(run.value, '$[#-1]')
           order by run.key, p.number
       )) as system,
       (select group_concat(text, '') from (
           select p.text from json_each('[[' || replace(replace(c.user, ',', '],['), '-', ',') || ']]') run
           cross join _piece p on p.session = c.session and p.number between json_extract(run.value, '$[0]') and json_extract(run.value, '$[#-1]')
           order by run.key, p.number
       )) as user,
       iif(t.removed or (c.turn is null and c.reply != '' and exists (select 1 from turn where session = c.session and removed)), '[removed]', coalesce(
           (select text from _blacked_out where session = c.session and turn = c.turn),
           c.reply, (select text from wording where session = c.session and turn = c.turn and version = 0), ''
       )) as reply,
       t.position as turn, c.parameters, c.input_tokens, c.output_tokens, c.cached_tokens, c.cost, c.seconds,
       datetime(c.created, 'unixepoch') as created
from call c left join turn t on t.session = c.session and t.number = c.turn
where not exists (select 1 from _secretive where session = c.session);
