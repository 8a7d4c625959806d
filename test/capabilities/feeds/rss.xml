<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/">
  <channel>
    <title>Café news</title>
    <item>
      <title>Q&A: Vec<![CDATA[<T>]]> &nbsp;explained</title>
      <link>/posts/1?a=1&amp;b=2</link>
      <guid isPermaLink="false">0012345678901234567890</guid>
      <pubDate>Sat, 02 Jan 2027 09:00:00 +0800</pubDate>
      <description><![CDATA[<p>One &lt; <a href="/two">two</a></p><p>Three<img src="x.png"></p>]]></description>
    </item>
    <item>
      <title>It&amp;#8217;s here</title>
      <guid>https://example.com/2</guid>
      <pubDate>soon</pubDate>
      <content:encoded>&lt;h1&gt;Whole&lt;/h1&gt; text</content:encoded>
    </item>
  </channel>
</rss>
