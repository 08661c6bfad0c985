<mc:AlternateContent><mc:Choice Requires="equations">@shape</mc:Choice><mc:Fallback><p:pic>
<p:nvPicPr><p:cNvPr id="@id" name="Equations" descr="@text"/><p:cNvPicPr/><p:nvPr/></p:nvPicPr>
<p:blipFill><a:blip r:embed="@key"/><a:stretch><a:fillRect/></a:stretch></p:blipFill>
<p:spPr><a:xfrm><a:off x="@x" y="@y"/><a:ext cx="@width" cy="@height"/></a:xfrm>
<a:prstGeom prst="rect"><a:avLst/></a:prstGeom></p:spPr>
</p:pic></mc:Fallback></mc:AlternateContent>
