<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:base="https://example.com/blog/">
  <title>Releases</title>
  <entry>
    <id>tag:example.com,2027:1</id>
    <title type="html">a &amp;amp; b</title>
    <link rel="replies" href="1#comments"/>
    <link href="1"/>
    <updated>2027-01-02T01:00:00Z</updated>
    <summary>Option&lt;T&gt;</summary>
  </entry>
</feed>
